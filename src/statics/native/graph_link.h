/* graph_link: joins the call graphs of all modules into one, as the dynamic loader joins the
 * modules, and then works out what protects each function. */
#pragma once

#include "statics/link/module_set.h"
#include "statics/native/call_graph.h"

/* `graphs` holds the call graph of each module of `set`, in the same order. Returns the routines of
 * all of them, indexed by their numbers. The routines still belong to their graphs. */
GPtrArray *graph_link(const struct module_set *set, const GPtrArray *graphs);
