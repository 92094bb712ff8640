/* elf_symbols: an ELF symbol table as the file has it, with its bounds checked. */
#pragma once

#include "binary/binary.h"

/* Entries of a damaged file may lie anywhere. */
typedef Elf64_Sym unaligned_symbol __attribute__((aligned(1)));
typedef uint16_t unaligned_u16 __attribute__((aligned(1)));

struct symbol_table {
    const unaligned_symbol *entries;
    size_t count; /* 0 if the file has no such table. */
    const char *strings;
    size_t strings_bytes;
    const unaligned_u16 *versions; /* One for each entry, or NULL. */
};

struct symbol_table symbol_table_full(struct binary *binary); /* .symtab */
/* Found as the loader finds it, so section headers are not needed. */
const struct symbol_table *symbol_table_dynamic(struct binary *binary);

/* NULL if there is no such entry or it has no name. */
const char *symbol_table_name(const struct symbol_table *table, size_t index);
/* Whether only programs linked against an older version of the library see it. */
bool symbol_table_is_old_version(const struct symbol_table *table, size_t index);
