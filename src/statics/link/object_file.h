/* object_file: a private copy of a relocatable ELF file. The linker edits the copy until it reads
 * as a linked file. */
#pragma once

#include "binary/binary.h"

typedef Elf64_Shdr unaligned_section __attribute__((aligned(1)));

struct object_file {
    char *path; /* For an archive's member, "archive(member)". */
    GByteArray *bytes;
    /* The section headers, which lie inside `bytes`. Compressed sections have been expanded. */
    unaligned_section *sections;
    size_t section_count;
    /* The address given to `bytes`, and how many of them a loader would map. */
    uint64_t addr, loaded_bytes;
};

/* Whether the file is an object or an archive, going by its first bytes. */
bool object_files_recognise(const char *path);
/* Appends an object_file for the file, or for each member of an archive, to `objects`. That array
 * should free them with object_file_free. */
bool object_files_read(const char *path, GPtrArray *objects, GError **err);
void object_file_free(void *object);

/* Returns the contents of one of the object's sections, or NULL if it has none. */
uint8_t *object_file_section(const struct object_file *object, const unaligned_section *section);
/* Adds a loadable segment to the object and opens it as a binary. The object loses its bytes. */
struct binary *object_file_to_binary(struct object_file *object, GError **err);
