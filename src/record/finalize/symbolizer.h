/* symbolizer: the symbol and source lines of each site. Reading debug data is slow, so this works
 * on its own copies, outside the recording's lock, and mostly while the program is still running.
 */
#pragma once

#include "binary/dwarf/line_lookup.h"
#include "record/stack/calltree.h"

/* An image as it stood when last copied. */
struct named_module {
    const struct module_file *module;
    const struct plan *counting; /* If it has been counted. */
    const char *not_counted;
    bool is_program, is_opened, was_overwritten;
    struct binary *binary;
};

struct named_site {
    uint32_t module;
    uint64_t addr;
    const struct symbol *function; /* NULL if none covers it. */
    uint32_t first_frame, frame_count;
};

struct symbolizer {
    GArray *modules, *sites, *frames;
    guint resolved_sites;
};

void symbolizer_init(struct symbolizer *symbolizer);
void symbolizer_clear(struct symbolizer *symbolizer);
/* Copies what is new, under the recording's lock. */
void symbolizer_copy(struct symbolizer *symbolizer, const struct module_table *module_table,
                     const struct calltree *tree);
void symbolizer_resolve(struct symbolizer *symbolizer);
/* NULL for generated code, and for a file that was overwritten before it could be read. */
struct binary *symbolizer_binary(struct symbolizer *symbolizer, uint32_t module);
