/* debug_data: the DWARF of a binary, from itself or from its debug file. It lives as long as the
 * binary. */
#pragma once

#include "binary/binary.h"

#include <elfutils/libdw.h>

Dwarf *debug_data_of(struct binary *binary);         /* NULL if there is none to read. */
Dwarf_CFI *debug_data_frames(struct binary *binary); /* .debug_frame, or NULL. */
/* A clause saying why some or all of it cannot be read, or NULL. */
const char *debug_data_problem(struct binary *binary);
