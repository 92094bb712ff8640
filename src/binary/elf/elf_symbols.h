/* elf_symbols: raw ELF symbol tables, with their bounds checked. A table points into the binary,
 * and lives as long. */
#pragma once

#include "binary/binary.h"

/* In a damaged file, a table may not be aligned. */
typedef Elf64_Sym unaligned_symbol __attribute__((aligned(1)));
typedef uint16_t unaligned_u16 __attribute__((aligned(1)));

struct symbol_table {
    const unaligned_symbol *entries;
    size_t count; /* 0 if the file has no such table. */
    const char *strings;
    size_t strings_bytes;
    const unaligned_u16 *versions; /* The version index of each entry, or NULL if there are none. */
};

/* Returns .symtab, which is empty in a stripped file. */
struct symbol_table symbol_table_full(struct binary *binary);
/* Returns the dynamic symbols, and never NULL. They are found through the dynamic segment, as the
 * loader finds them, so section headers are not needed. */
const struct symbol_table *symbol_table_dynamic(struct binary *binary);

/* Returns the name of entry `index`, or NULL if there is no such entry or it has no name. */
const char *symbol_table_name(const struct symbol_table *table, size_t index);
/* Whether entry `index` is a non-default version, which only programs linked against an older
 * release of the library use. */
bool symbol_table_is_old_version(const struct symbol_table *table, size_t index);
