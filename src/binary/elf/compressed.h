/* compressed: expands ELF sections that are compressed with zlib or zstd. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns the size that the compressed `section` has once it is expanded. Returns -1 if its header
 * is damaged, or names a method that we do not know. */
ssize_t compressed_section_size(Elf_Scn *section);
/* Expands `section` into `out`, which has room for compressed_section_size() bytes. Returns false
 * if the section is damaged. */
bool compressed_section_expand(Elf_Scn *section, void *out);
