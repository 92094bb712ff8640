/* linkage: ELF files in one address space, with their relocations worked out. It is one program or
 * library, or else objects and archives as a linker would join them. What has no address of its
 * own is given one: each imported symbol, and the block of thread-local variables. */
#pragma once

#include "base/index.h"
#include "binary/binary.h"

#define LINKAGE_TLS_ADDR ((uint64_t)1 << 60)
enum { LINKAGE_IMPORT_BYTES = 16 };

enum section_role {
    SECTION_WRITABLE,
    SECTION_FIXED,        /* Once the loader has done with it. */
    SECTION_GOT,          /* Likewise, and its pointers are the linker's. */
    SECTION_CONSTRUCTORS, /* Likewise, and they lead to what runs before or after main. */
};

struct linkage_section {
    uint64_t addr, size_bytes;
    enum section_role role;
};

/* A word of data that starts as an address. A GOT slot for a thread-local variable leads to that
 * variable, whatever it really holds. */
struct linkage_pointer {
    uint64_t addr, target;
};

typedef struct linkage {
    GPtrArray *binaries;         /* The path of an archive's member is "archive(member)". */
    GArray *sections, *pointers; /* By rising address. */
    GPtrArray *imports;          /* Their names, by address. */
    GHashTable *import_numbers;
    struct index thread_local_imports; /* Their addresses. */
    struct index copies; /* Where a program has made room for its libraries' variables. */
    uint64_t imports_addr, thread_pointer;
    bool is_linked;           /* Not objects and archives. */
    bool has_fixed_addresses; /* So a number in the code may be one. */
} Linkage;

struct linkage *linkage_open(const char *path, GError **err);
/* Of objects and archives, whose paths end at NULL. */
struct linkage *linkage_join(const char *const *paths, GError **err);
void linkage_free(struct linkage *linkage); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Linkage, linkage_free)

enum section_role linkage_role_at(const struct linkage *linkage, uint64_t addr);
/* Where the pointer at addr leads, if there is one that the program cannot change. Else 0. */
uint64_t linkage_fixed_pointer(const struct linkage *linkage, uint64_t addr);

/* For those who fill one in. */
struct linkage *linkage_new(void);
/* Returns its address. The type is that of its symbol. */
uint64_t linkage_import(struct linkage *linkage, const char *name, int type);
void linkage_add_pointer(struct linkage *linkage, uint64_t addr, uint64_t target);
void linkage_finish(struct linkage *linkage); /* Once it has all its binaries and pointers. */
