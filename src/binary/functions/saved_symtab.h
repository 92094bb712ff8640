/* saved_symtab: the functions of a large binary, as the cache keeps them between runs. A short run
 * meets few of them, so each becomes a struct symbol only when it is first asked for. Threads may
 * share a saved table. */
#pragma once

#include "binary/binary.h"
#include "binary/functions/symbol.h"

/* Writes `symbols`, the array of struct symbol of `binary`, to the cache file at `path`. */
void saved_symtab_store(const char *path, struct binary *binary, const GArray *symbols,
                        bool is_stripped);

/* Returns the table in the cache file at `path` and sets `is_stripped`, or returns NULL if there is
 * none that can be trusted. `binary` must outlive it. */
struct saved_symtab *saved_symtab_open(const char *path, struct binary *binary, bool *is_stripped);
void saved_symtab_free(struct saved_symtab *tab);

/* These do the work of symtab_all() and symtab_at(). */
const struct symbol *saved_symtab_all(struct saved_symtab *tab, size_t *count);
const struct symbol *saved_symtab_at(struct saved_symtab *tab, uint64_t addr);
