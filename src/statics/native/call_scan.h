/* call_scan: builds the call graph of one module, in one pass over its machine code. */
#pragma once

#include "statics/native/call_graph.h"

/* Returns NULL if tare cannot decode this processor's code. The routines have no numbers, callers
 * or protection until graph_link has seen them. */
struct call_graph *call_scan(const struct linkage *linkage);
