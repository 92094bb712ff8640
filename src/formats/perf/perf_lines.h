/* perf_lines: parses single lines of `perf script` output. Its option -F can leave out any
 * field, so fields are recognised by their shape. A sample is a heading line and, if it was
 * recorded with -g, one line for each frame, leaf first:
 *
 *     [command] [[pid/]tid] [[cpu]] [flags] [time:] [period] [event:] [frame]
 *         address symbol[+0xoffset] [(dso)]
 *       [file:line]
 *
 * Each function returns whether the line is of its kind. If so, it has split the line in place,
 * and the strings that it returns point into the line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct perf_heading {
    const char *command, *event; /* Or NULL. */
    int32_t pid, tid;            /* Or PROFILE_NONE. */
    double time_s, period;       /* Or NAN. */
    char *rest;
};

struct perf_frame {
    uint64_t addr;
    const char *symbol;
    const char *dso; /* NULL if the line has none. */
    bool is_inlined;
    int64_t offset; /* The address's offset in the symbol, or PROFILE_NONE if the line has none. */
};

/* Parses a sample's heading, working outwards from its time. If there is none and `needs_time`
 * is false, it works from the event's name instead. That is less reliable, because other text
 * also has words that end in a colon. */
bool perf_take_heading(char *line, bool needs_time, struct perf_heading *heading);
bool perf_take_frame(char *line, struct perf_frame *frame);
/* Parses the frame in a heading's `rest`, for a sample without a stack. A data address may come
 * before it, and more fields after it. */
bool perf_take_own_frame(char *rest, struct perf_frame *frame);
/* Parses the line that -F +srcline puts below a frame. Sets `file` to NULL if perf did not know
 * it. */
bool perf_take_source(char *line, const char **file, uint32_t *number, bool *is_inlined);
