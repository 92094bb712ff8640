/* What the files of this folder share. */
#pragma once

#include "binary/binary.h"

/* Something read from a binary on first use, which then lives as long as it does. */
struct binary_part {
    void *(*read)(struct binary *binary); /* May return NULL. */
    GDestroyNotify free;
};

void *binary_part(struct binary *binary, const struct binary_part *part);

/* Opens a file of debug data, which need hold nothing loadable. NULL if that fails. */
struct binary *binary_open_debug(const char *path);
/* The file of DWARF that dwz has moved out of this one, given its link. NULL if there is none. */
struct binary *binary_open_supplement(struct binary *binary, const char *name, const uint8_t *id,
                                      size_t id_bytes);

/* NULL unless the file holds all of them. */
const void *binary_range(struct binary *binary, uint64_t addr, uint64_t size_bytes);
bool binary_find_header(struct binary *binary, uint32_t type, Elf64_Phdr *header);
const char *binary_section_name(struct binary *binary, const Elf64_Shdr *header); /* Or NULL. */
/* NULL if there is none, or if its contents are not in this file. */
Elf_Scn *binary_section(struct binary *binary, const char *name, Elf64_Shdr *header);

struct address_range {
    uint64_t addr, size_bytes;
};

/* The code_ranges that .eh_frame describes, in its order. */
GArray *eh_frame_ranges(struct binary *binary);

static inline int compare_addresses(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}
