/* Builds the programs that these tests read. */
#pragma once

#include "binary/functions/symtab.h"
#include "support/program.h"

/* Leaves programs/shapes.c as ./program. */
#define BUILD_SHAPES(compiler)                                                                     \
    compiler " -c shapes.c -o a.o && " compiler " -c -DSECOND shapes.c -o b.o && " compiler        \
             " a.o b.o -o program"

static inline struct binary *open_built(const struct scratch *scratch, const char *name)
{
    g_autofree char *path = scratch_path(scratch, name);
    g_autoptr(GError) err = NULL;
    struct binary *binary = binary_open(path, &err);
    g_assert_no_error(err);
    return binary;
}

/* Runs commands beside a copy of programs/, and opens the ./program that they leave. */
static inline struct binary *build(const struct scratch *scratch, const char *commands)
{
    scratch_run(scratch, "cp $TESTS/unit/binary/programs/* . && %s", commands);
    return open_built(scratch, "program");
}

static inline const struct symbol *symbol_named(struct binary *binary, const char *name)
{
    size_t count = 0;
    const struct symbol *symbols = symtab_all(symtab_of(binary), &count);
    for (size_t i = 0; i < count; i++)
        if (g_strcmp0(symbols[i].name, name) == 0)
            return &symbols[i];
    return NULL;
}
