/* install: has the runtime patch a module that has just been loaded. Each of these appends the
 * area that it has filled to regions, which holds all of the process's modules. */
#pragma once

#include "record/call.h"

void install_hooks(struct call *call, struct region module, GArray *regions);
void install_counters(struct call *call, struct region module, GArray *regions);
/* Returns NULL, or a clause that says why it failed. */
const char *install_detour(struct call *call, const struct region *module,
                           const struct detour_plan *detour, GArray *regions);
void install_release(struct call *call, const struct region *area);
bool install_is_libc(const struct image *image);
bool install_glob_matches(const char *glob, const struct image *image);
