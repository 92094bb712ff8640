/* cupti_api: the functions of NVIDIA's profiling library, CUPTI. It is loaded at run time, so that
 * the tracer also works on a machine without CUDA. Call cuptiFoo() as cupti.Foo(). */
#pragma once

#include <cupti.h>
#include <stdbool.h>

// clang-format off
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(GetVersion) X(GetResultString) X(Subscribe) X(Unsubscribe) X(GetCallbackName)                \
    X(EnableCallback) X(ActivityRegisterTimestampCallback) X(ActivityRegisterCallbacks)            \
    X(ActivityEnable) X(ActivityFlushAll) X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords)
// clang-format on

extern struct cupti {
#define DECLARE(name) __typeof__(&cupti##name) name; // NOLINT(bugprone-macro-parentheses)
    CUPTI_FUNCTIONS(DECLARE)
#undef DECLARE
} cupti;

/* Loads CUPTI and fills in the table. On failure it adds a note to the profile and returns false.
 */
bool cupti_api_load(void);
/* Returns whether a call that starts CUPTI has succeeded. If not, it adds a note to the profile. */
bool cupti_api_succeeds(CUptiResult result);
