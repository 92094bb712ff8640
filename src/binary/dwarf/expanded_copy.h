/* expanded_copy: an ELF image in memory that holds only a file's debug sections, expanded.
 *
 * Given the file itself, libdw would expand every compressed section with zlib. For libc that takes
 * three times as long as expanding those that we use with libdeflate, and was most of the time that
 * tare added to a short run. Older versions of libdw also cannot read zstd. */
#pragma once

#include "binary/binary.h"

/* Returns the size of the copy, or 0 if `file` has no compressed debug section that we use. Returns
 * -1 if the header of such a section is damaged. */
ssize_t expanded_copy_size(struct binary *file);
/* Writes the copy to `image`, which is aligned as by malloc() and has room for expanded_copy_size()
 * bytes. Returns false if a section is damaged. */
bool expanded_copy_write(struct binary *file, uint8_t *image);
