/* internal: lower-level access to an ELF file, for the readers in this folder. */
#pragma once

#include "binary/binary.h"

/* Describes data that is read from a binary on first use and then cached, such as its symbols. The
 * address of this struct is the cache's key, so it must be static. */
struct binary_part {
    void *(*read)(struct binary *binary); /* May return NULL. */
    GDestroyNotify free;
};

/* Returns the result of `part->read`, which runs once for each binary. The binary frees it. */
void *binary_part(struct binary *binary, const struct binary_part *part);
/* Does the same, but reads the part only once for all the binaries that binary_reopen() relates.
 * The part must never change, and its `read` must not ask for another shared part. */
void *binary_shared_part(struct binary *binary, const struct binary_part *part);

/* Opens a separate debug file, which need not have loadable segments. Returns NULL on failure. The
 * caller frees the result. */
struct binary *binary_open_debug(const char *path);
/* Opens the supplementary file to which dwz has moved shared DWARF. `name` and the build `id` come
 * from the .gnu_debugaltlink of `binary`. Returns NULL if no file matches. The caller frees the
 * result. */
struct binary *binary_open_supplement(struct binary *binary, const char *name, const uint8_t *id,
                                      size_t id_bytes);

/* Returns the `size_bytes` bytes at `addr`, or NULL unless the file holds all of them. */
const void *binary_range(struct binary *binary, uint64_t addr, uint64_t size_bytes);
/* Fills in `header` with the first program header of this `type`. Returns false if there is
 * none. */
bool binary_find_header(struct binary *binary, uint32_t type, Elf64_Phdr *header);
/* Returns the name of the section with this `header`, or NULL if it cannot be read. */
const char *binary_section_name(struct binary *binary, const Elf64_Shdr *header);
/* Returns the section called `name`, and fills in its `header`. Returns NULL if there is none, or
 * if its contents are not in this file. */
Elf_Scn *binary_section(struct binary *binary, const char *name, Elf64_Shdr *header);

static inline int compare_addresses(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}
