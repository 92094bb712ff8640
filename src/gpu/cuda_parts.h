/* cuda_parts: the collector's three parts, which share CUPTI's functions. */
#pragma once

#include "gpu/gpu_writer.h"

#include <cupti.h>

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

/* cuda_session: fetches the buffers whose work has all finished. */
void cuda_session_flush(void);

/* cuda_calls: the program's calls, on its own threads. */
void cuda_calls_follow(CUpti_SubscriberHandle subscriber);
void cuda_calls_on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data);
/* Fills in the place and time of the call that has this id, if they are known, and takes it as
 * reported. */
void cuda_calls_match(uint32_t correlation, struct gpu_message *work);

/* cuda_records: what the device has done, on whichever thread CUPTI chooses. */
void cuda_records_lend(uint8_t **buffer, size_t *size_bytes, size_t *max_records);
void cuda_records_read(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size_bytes,
                       size_t used_bytes);
