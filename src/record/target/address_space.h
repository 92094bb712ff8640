/* address_space: where code and static data lie in one process. */
#pragma once

#include "record/collect/offcpu/fd_names.h"
#include "record/target/module.h"

struct region {
    uint64_t start, end, bias;
    uint64_t dynamic_addr; /* By which the loader's list knows the image. */
    struct image *image;
    const struct plan *plan; /* Set if this is the plan's area, rather than the image itself. */
};

/* A layout is the regions that the loader reported at some moment. Layouts never change, and a
 * sample names its own, so it is unwound rightly however late it is read. */
struct layouts {
    GPtrArray *all; /* Of GBytes; the first is empty. */
    GHashTable *ids;
};

void layouts_init(struct layouts *layouts);
void layouts_clear(struct layouts *layouts);
uint32_t layouts_add(struct layouts *layouts, GArray *regions);
/* An id that was never given out has no regions. */
const struct region *layouts_regions(const struct layouts *layouts, uint32_t id, size_t *count);

struct space {
    struct catalogue *catalogue;
    const struct layouts *layouts;
    pid_t pid, own_pid; /* In our namespace, and in its own. */
    uint32_t layout;

    /* Code that the loader did not report, from /proc/PID/maps. */
    GArray *strays;
    int64_t strays_read_ns, strays_cost_ns;
    struct image *generated;

    /* The runtime's return stubs, and the addresses of those seen so far. */
    uint64_t timing_pool;
    GHashTable *stubs;

    struct sockets sockets;
};

void space_clear(struct space *space);
void space_forget_strays(struct space *space);
/* The code's owner is its image. */
bool space_find_code(struct space *space, uint32_t layout, uint64_t addr, struct unwind_code *code);
/* Whether a thread at this address has just run a call counter, or part of one. */
bool space_follows_counter(const struct space *space, uint32_t layout, uint64_t addr);
/* Counts through the layout, and then the strays. */
bool space_find_module(const struct space *space, uint32_t layout, size_t index,
                       struct unwind_module *module);
/* The image whose segments hold an address, which then becomes that image's own; or NULL. */
const struct image *space_find_data(const struct space *space, uint64_t *addr);
/* Where a timed call really returns to, if addr is in a stub; and otherwise addr. */
uint64_t space_skip_stub(struct space *space, uint64_t addr);
struct image *space_generated_code(struct space *space);
