/* symbolizer: the symbol and source lines of each site. Reading debug data is slow, so this works
 * on its own copies, outside the recording's lock, and mostly while the program is still running.
 */
#pragma once

#include "binary/dwarf/line_lookup.h"
#include "record/stack/calltree.h"

/* An image as it stood when last copied. */
struct named_image {
    const struct image *image;
    const struct plan *counting; /* If it has been counted. */
    const char *not_counted;
    bool is_program, is_opened, was_overwritten;
    struct binary *binary;
};

struct named_site {
    uint32_t image;
    uint64_t addr;
    const struct symbol *function; /* NULL if none covers it. */
    uint32_t first_frame, frame_count;
};

struct names {
    GArray *images, *sites, *frames;
    guint resolved_sites;
};

void names_init(struct names *names);
void names_clear(struct names *names);
/* Copies what is new, under the recording's lock. */
void names_copy(struct names *names, const struct catalogue *catalogue,
                const struct calltree *tree);
void names_resolve(struct names *names);
/* NULL for generated code, and for a file that was overwritten before it could be read. */
struct binary *names_binary(struct names *names, uint32_t image);
