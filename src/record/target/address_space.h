/* address_space: where code and static data lie in one process. */
#pragma once

#include "record/collect/offcpu/fd_names.h"
#include "record/target/module.h"

struct region {
    uint64_t start, end, bias;
    uint64_t dynamic_addr; /* By which the loader's list knows the image. */
    struct module_file *module;
    const struct plan *plan; /* Set if this is the plan's area, rather than the image itself. */
};

/* A layout is the regions that the loader reported at some moment. Layouts never change, and a
 * sample names its own, so it is unwound rightly however late it is read. */
struct module_maps {
    GPtrArray *all; /* Of GBytes; the first is empty. */
    GHashTable *ids;
};

void module_maps_init(struct module_maps *module_maps);
void module_maps_clear(struct module_maps *module_maps);
uint32_t module_maps_add(struct module_maps *module_maps, GArray *regions);
/* An id that was never given out has no regions. */
const struct region *module_maps_regions(const struct module_maps *module_maps, uint32_t id,
                                         size_t *count);

struct address_space {
    struct module_table *module_table;
    const struct module_maps *module_maps;
    pid_t pid, own_pid; /* In our namespace, and in its own. */
    uint32_t module_map;

    /* Code that the loader did not report, from /proc/PID/maps. */
    GArray *unlisted_mappings;
    int64_t unlisted_mappings_read_ns, unlisted_mappings_cost_ns;
    struct module_file *generated;

    /* The runtime's return stubs, and the addresses of those seen so far. */
    uint64_t timing_pool;
    GHashTable *stubs;

    struct sockets sockets;
};

void address_space_clear(struct address_space *space);
void address_space_forget_unlisted_mappings(struct address_space *space);
/* The code's owner is its image. */
bool address_space_find_code(struct address_space *space, uint32_t module_map, uint64_t addr,
                             struct unwind_code *code);
/* Whether a thread at this address has just run a call counter, or part of one. */
bool address_space_follows_counter(const struct address_space *space, uint32_t module_map,
                                   uint64_t addr);
/* Counts through the layout, and then the strays. */
bool address_space_find_module(const struct address_space *space, uint32_t module_map, size_t index,
                               struct unwind_module *module);
/* The image whose segments hold an address, which then becomes that image's own; or NULL. */
const struct module_file *address_space_find_data(const struct address_space *space,
                                                  uint64_t *addr);
/* Where a timed call really returns to, if addr is in a stub; and otherwise addr. */
uint64_t address_space_skip_stub(struct address_space *space, uint64_t addr);
struct module_file *address_space_generated_code(struct address_space *space);
