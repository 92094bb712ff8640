/* spans: an index from addresses to the debug entries that cover them. */
#pragma once

#include "binary/binary.h"

#include <elfutils/libdw.h>

GArray *spans_new(void);
/* Adds the ranges of an entry that lie in the binary's code, and returns whether there were any. */
bool spans_add(GArray *spans, struct binary *binary, Dwarf_Die *die, void *value);
void spans_sort(GArray *spans);
/* Of the sorted spans that cover addr, the value of the one that begins last, or NULL. */
void *spans_find(const GArray *spans, uint64_t addr);
