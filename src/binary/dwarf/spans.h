/* spans: an index from code addresses to the DWARF entries that cover them. A span is one address
 * range with a value. Add all the spans, sort them, and then search. */
#pragma once

#include "binary/binary.h"

#include <elfutils/libdw.h>

/* Returns an empty index. Free it with g_array_unref(). It does not own the values. */
GArray *spans_new(void);
/* Adds a span with `value` for each range of `die` that lies in the code of `binary`. Returns
 * whether there were any. */
bool spans_add(GArray *spans, struct binary *binary, Dwarf_Die *die, void *value);
void spans_sort(GArray *spans);
/* Returns the value of the span that covers `addr`, or NULL. If several do, the one that begins
 * last wins. */
void *spans_find(const GArray *spans, uint64_t addr);
