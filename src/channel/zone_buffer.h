/* zone_buffer: one thread's zones, values and probes (see include/tare.h).
 *
 * A process that has any gets a second sparse file, which is a row of books. Labels and paths are
 * numbered for the whole process, and each book has a copy of those that it uses. */
#pragma once

#include "channel/timing.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    /* A signal handler that interrupts the writing of one book takes the next. */
    ZONE_BUFFERS_PER_THREAD = 3,
    LABEL_BITS = 12,
    MAX_LABELS = 1 << LABEL_BITS,
    PATH_BITS = 15,
    MAX_PATHS = 1 << PATH_BITS,
    DEPTH_BITS = 15,
    MAX_ZONE_DEPTH = 1 << DEPTH_BITS,
    MAX_PROBE_ARGUMENTS = 12,
};

enum label_kind { LABEL_NONE, LABEL_ZONE, LABEL_VALUE, LABEL_PROBE, LABEL_KINDS };

/* A kind, a name and a group. The place is that of its first use. Label number k, for each kind k,
 * stands for all that found no room. */
struct label {
    uint8_t kind;
    uint8_t is_rest; /* It stands for the names made at run time there that found no room. */
    uint32_t line;
    char name[256], group[64], file[248];
};

/* Sums are of the distance from the first number, so a small deviation of a large mean survives. */
struct moments {
    uint64_t n, left_out; /* Infinite, not a number, or unreadable. */
    double first, sum, squares, min, max;
};

/* Times are in parts of a tick, without the clock's cost, so noise can make them negative. */
struct label_row {
    struct label label;
    union {
        struct {
            int64_t total_parts;
            uint64_t displaced; /* Calls that ended when they were not on the thread's stack. */
            struct timing_record calls;
        };
        struct {
            uint64_t hits, types; /* The types are as in tare.h. */
            struct moments numbers[MAX_PROBE_ARGUMENTS];
        };
    };
};

/* Path 0 is the root. The last MAX_LABELS are for labels whose own path found no room, and have
 * CUT_PATH, which is otherwise unused, for their parent. */
enum { CUT_PATH = MAX_PATHS - MAX_LABELS };

struct path_row {
    uint16_t parent, label;
    uint64_t calls;
    int64_t total_parts, self_parts, displaced_parts;
};

/* A zone's handle holds its id and its start. */
enum { ZONE_PATH_SHIFT = LABEL_BITS, ZONE_DEPTH_SHIFT = 32, ZONE_BUFFER_SHIFT = 47 };
#define ZONE_IS_SCOPED (UINT64_C(1) << 31)

static inline uint32_t zone_label(uint64_t id)
{
    return id % MAX_LABELS;
}

static inline uint32_t zone_path(uint64_t id)
{
    return (id >> ZONE_PATH_SHIFT) % MAX_PATHS;
}

struct open_zone {
    uint64_t id, start_ticks;
    /* Its end sets each running sum to what it was at the start, plus its own time. So recursion
     * counts once, and a zone that never ends leaves nothing to clean up. */
    int64_t cost_before_parts, children_before_parts, label_before_parts, path_before_parts;
    _Atomic uint64_t sp; /* Of the innermost scoped zone's frame; 0 if it has ended elsewhere. */
    uint64_t pc;
};

struct zone_buffer_head {
    uint32_t depth, path_end;
    int64_t cost_parts, children_parts;
    uint8_t uses_label[MAX_LABELS];
};

struct zone_buffer {
    struct zone_buffer_head head;
    _Alignas(64) struct open_zone open[MAX_ZONE_DEPTH]; /* The first is the root. */
    struct path_row paths[MAX_PATHS];
    struct label_row labels[];
};

struct zone_buffer_settings {
    uint32_t clock, label_limit, buffer_limit;
    uint64_t buffer_bytes; /* Whole pages. */
};

struct zone_parts {
    int64_t total, self;
};

/* Gives an open zone its time, which the recorder does too for those that never end. */
static inline struct zone_parts zone_buffer_close(struct zone_buffer_head *head,
                                                  const struct open_zone *zone,
                                                  struct label_row *label, struct path_row *path,
                                                  uint64_t ticks, struct timing_cost cost)
{
    /* Unsigned, since the program can make these overflow. */
    uint64_t total = ticks * TIMING_TICK_PARTS - cost.inner_parts -
                     ((uint64_t)head->cost_parts - (uint64_t)zone->cost_before_parts);
    uint64_t children = (uint64_t)zone->children_before_parts + total;
    uint64_t self = children - (uint64_t)head->children_parts;
    head->children_parts = (int64_t)children;
    label->total_parts = (int64_t)((uint64_t)zone->label_before_parts + total);
    path->total_parts = (int64_t)((uint64_t)zone->path_before_parts + total);
    path->self_parts = (int64_t)((uint64_t)path->self_parts + self);
    return (struct zone_parts){ (int64_t)total, (int64_t)self };
}
