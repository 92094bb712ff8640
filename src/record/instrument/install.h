/* install: has the runtime patch a module that has just been loaded. Each of these appends the
 * area that it has filled to regions, which holds all of the process's modules. */
#pragma once

#include "record/ipc/connection.h"

void install_hooks(struct connection *connection, struct region mapping, GArray *regions);
/* Starts to plan the counters, if the image is to have any, without waiting long. */
void install_prepare_counters(struct connection *connection, struct module_file *module);
void install_counters(struct connection *connection, struct region mapping, GArray *regions);
/* These two return NULL, or a clause that says why they failed. */
const char *install_intercepts(struct connection *connection, const struct region *mapping,
                               const struct plan *plan, GArray *regions);
const char *install_detour(struct connection *connection, const struct region *mapping,
                           const struct detour_plan *detour, GArray *regions);
void install_release(struct connection *connection, const struct region *area);
bool install_is_libc(const struct module_file *module);
bool install_is_glibc(const struct module_file *module); /* That is, libc or its loader. */
/* Fills in an address or 0 for each enum hook. Returns whether channel/hooks.h names the module. */
bool install_find_hooks(const struct module_file *module, uint64_t *addrs);
bool install_glob_matches(const char *glob, const struct module_file *module);
