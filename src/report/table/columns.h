/* columns: macros and cell readers for defining a view's columns. Define ROW as the tag of the
 * view's row struct before using the macros. */
#pragma once

#include "report/table/view.h"

#include <math.h>

static inline struct cell columns_read_line(G_GNUC_UNUSED const struct profile *profile,
                                            const void *location)
{
    uint32_t line = ((const struct location *)location)->line;
    return (struct cell){ NULL, line ? (double)line : NAN };
}

/* This is not inline, because table_text.c recognises the columns that name a function by its
 * address. */
struct cell columns_read_name(const struct profile *profile, const void *location);

static inline struct cell columns_read_module(const struct profile *profile, const void *location)
{
    const struct module *module = location_module(profile, location);
    return (struct cell){ module ? module->path : NULL, NAN };
}

static inline struct cell columns_read_int32(G_GNUC_UNUSED const struct profile *profile,
                                             const void *count)
{
    return (struct cell){ NULL, *(const int32_t *)count };
}

#define AT(kind, member) .type = COLUMN_##kind, .offset = offsetof(struct ROW, member)
// clang-format off
#define PLACE_COLUMNS(location)                                                                        \
    { "file", NULL, AT(TEXT, location.file) }, /* NOLINT(bugprone-macro-parentheses) */                                                     \
    { "line", NULL, AT(ID, location), columns_read_line }
#define LOCATION_COLUMNS                                                                               \
    { "module", NULL, AT(TEXT, location), columns_read_module },                                               \
    PLACE_COLUMNS(location)
#define PER_CALL_COLUMNS                                                                            \
    { "per_call.n", NULL, AT(COUNT, per_call.n) },                                                 \
    { "per_call.mean", NULL, AT(PER_CALL, per_call.mean) },                                        \
    { "per_call.stddev", NULL, AT(PER_CALL, per_call.stddev) },                                    \
    { "per_call.min", NULL, AT(PER_CALL, per_call.min) },                                          \
    { "per_call.max", NULL, AT(PER_CALL, per_call.max) },                                          \
    { "per_call.p50", NULL, AT(PER_CALL, per_call.p50) },                                          \
    { "per_call.p99", NULL, AT(PER_CALL, per_call.p99) },                                          \
    { "per_call.self_mean", NULL, AT(PER_CALL, per_call.self_mean) },                              \
    { "per_call.self_stddev", NULL, AT(PER_CALL, per_call.self_stddev) }
// clang-format on
