/* install: sends patches to the runtime, for a module that has just been loaded.
 *
 * `mapping` says where the module lies in the calling process. `regions` is the array of that
 * process's modules and areas, and each function appends the area that it fills. The caller holds
 * the session's lock, which is released while waiting for the runtime. */
#pragma once

#include "record/ipc/connection.h"

/* These hook the functions that channel/hooks.h lists, in each of `count` modules. The first sends
 * the patches. The second waits for the results, adds a note to the profile if one has failed, and
 * frees what the first returned. In between, the caller may do other work, but sends nothing. */
GArray *install_hooks_begin(struct connection *connection, const struct region *mappings,
                            size_t count, const GArray *regions);
void install_hooks_finish(struct connection *connection, GArray *begun, GArray *regions);
/* Notes that the process lacks a hook that it needs in `module`, and that its calls are therefore
 * unknown. `failure` is a clause that says why. */
void install_give_up_on_hooks(struct connection *connection, const struct module_file *module,
                              const char *failure);
/* Starts to plan the module's counters, if it is to have any. It does not wait long. */
void install_prepare_counters(struct connection *connection, struct module_file *module);
/* Waits for that plan and applies it, or else records why the module's calls are unknown. */
void install_counters(struct connection *connection, struct region mapping, GArray *regions);
/* These apply the patches that intercept a module's system calls, that record its foreign probes,
 * and that count glibc's system calls. They return NULL, or a clause that says why they failed. */
const char *install_intercepts(struct connection *connection, const struct region *mapping,
                               const struct plan *plan, GArray *regions);
const char *install_detour(struct connection *connection, const struct region *mapping,
                           const struct detour_plan *detour, GArray *regions);
const char *install_syscall_counters(struct connection *connection, const struct region *mapping,
                                     const struct plan *plan, GArray *regions);
/* Frees an area whose module has been unloaded. */
void install_release(struct connection *connection, const struct region *area);
