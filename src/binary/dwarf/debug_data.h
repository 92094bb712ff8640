/* debug_data: opens the DWARF of a binary, from the file itself or from its separate debug file.
 * Every result lives as long as the binary. */
#pragma once

#include "binary/binary.h"

#include <elfutils/libdw.h>

/* Returns the DWARF of `binary`, or NULL if it has none or it cannot be read. */
Dwarf *debug_data_of(struct binary *binary);
/* Returns the unwind rules in .debug_frame, or NULL if there are none. */
Dwarf_CFI *debug_data_frames(struct binary *binary);
/* Returns a clause that says why existing debug data cannot be read, such as "its debug data is
 * damaged". Returns NULL if it can be read, or if there is none. */
const char *debug_data_problem(struct binary *binary);
