/* eh_frame: the bounds of functions according to the unwind tables, which survive strip. */
#pragma once

#include "binary/binary.h"

#include <elfutils/libdw.h>

struct address_range {
    uint64_t addr, size_bytes;
};

/* Returns a struct address_range for each function that .eh_frame describes, in the section's
 * order. The caller frees the array. */
GArray *eh_frame_ranges(struct binary *binary);

/* Opens the unwind rules in .eh_frame, or returns NULL if there are none. The caller frees them
 * with dwarf_cfi_end(), before the binary. */
Dwarf_CFI *eh_frame_open_rules(struct binary *binary);
