/* atomic_pragmas: finds `omp atomic write` in source files. It compiles to a plain store, so the
 * machine code cannot tell it from an unprotected write. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Remembers the files that have been read. */
typedef struct atomic_pragmas AtomicPragmas;

struct atomic_pragmas *atomic_pragmas_new(void);
void atomic_pragmas_free(struct atomic_pragmas *pragmas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AtomicPragmas, atomic_pragmas_free)

/* Whether the line, or the one before it, is such a directive. False if `file` is NULL or cannot
 * be read. */
bool atomic_pragmas_cover(struct atomic_pragmas *pragmas, const char *file, uint32_t line);
