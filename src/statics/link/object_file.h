/* object: a private copy of a relocatable file, to be changed into one that reads as linked. */
#pragma once

#include "binary/binary.h"

typedef Elf64_Shdr unaligned_section __attribute__((aligned(1)));

struct object {
    char *path; /* For an archive's member, "archive(member)". */
    GByteArray *bytes;
    /* These point into the bytes, which hold the contents of every section, uncompressed. */
    unaligned_section *sections;
    size_t section_count;
    uint64_t addr, loaded_bytes; /* Where the bytes lie, and how many of them a loader would map. */
};

bool objects_recognise(const char *path); /* Whether it is an object or an archive. */
/* Appends the file, or each of its members, to an array that frees them with object_free. */
bool objects_read(const char *path, GPtrArray *objects, GError **err);
void object_free(void *object);

/* NULL for a section that has no contents. */
uint8_t *object_contents(const struct object *object, const unaligned_section *section);
/* Gives it one segment, for its loaded bytes, and opens it. That uses the bytes up. */
struct binary *object_finish(struct object *object, GError **err);
