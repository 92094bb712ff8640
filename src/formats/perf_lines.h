/* perf_lines: the kinds of line in the text of `perf script`. -F can leave out any field, so each
 * is known by its look. A sample is a heading, and under -g its frames, leaf first:
 *
 *     [command] [[pid/]tid] [[cpu]] [flags] [time:] [period] [event:] [frame]
 *         address symbol[+0xoffset] [(dso)]
 *       [file:line]
 *
 * A take that succeeds cuts the line up, and what it gives points into it. */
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
    int64_t offset; /* Of the address in the symbol, or PROFILE_NONE if the line has none. */
};

/* Fields are found from the time, or else from the event. Much else looks like the latter. */
bool perf_take_heading(char *line, bool needs_time, struct perf_heading *heading);
bool perf_take_frame(char *line, struct perf_frame *frame);
/* The same in the rest of a heading, where a data address may come first and more fields after. */
bool perf_take_own_frame(char *rest, struct perf_frame *frame);
/* What -F +srcline puts below a frame. The file is NULL if it is unknown. */
bool perf_take_source(char *line, const char **file, uint32_t *number, bool *is_inlined);
