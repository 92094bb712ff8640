/* code: the functions of a linkage, who calls whom, and what protects each instruction. */
#pragma once

#include "binary/linkage.h"
#include "binary/symtab.h"
#include "decode/step.h"
#include "statics/library.h"

enum protection {
    PROTECTION_ONCE = 1 << 0, /* It runs only before or after main, or under a guard. */
    PROTECTION_LOCK = 1 << 1,
    PROTECTION_ATOMIC = 1 << 2,
};

struct routine {
    const char *name;      /* As linked, or NULL. */
    struct binary *binary; /* NULL for an import. */
    const struct symbol *symbol;
    GSList *parts;                          /* The symbols of its code, by rising address. */
    const struct library_function *library; /* Or NULL. */
    enum duty duty;
    uint32_t number;
    uint32_t first_call, call_count; /* Those that it makes. */
    uint32_t last_caller;            /* The number, from 1, of the last call to it. */
    bool is_exported, is_pointed_to; /* So it may be called from anywhere. */
    bool runs_once;                  /* It is a constructor, or is given to pthread_once. */
    bool has_atomics;
    uint8_t protection; /* What all its callers give it. */
};

struct call {
    uint64_t addr;
    struct routine *caller, *callee;
    uint32_t previous;  /* The number, from 1, of another call to the same callee. */
    uint8_t protection; /* Within the caller. */
};

typedef struct code {
    const struct linkage *linkage;
    struct steps *steps;
    GPtrArray *routines;
    GArray *calls; /* Tail calls too. */
    struct index entries;
    GPtrArray *entered; /* The routine for each of those addresses. */
    GStringChunk *names;
} Code;

/* NULL if tare cannot decode this processor's code. */
struct code *code_read(const struct linkage *linkage);
void code_free(struct code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* The other routine that a step calls or jumps to, if that is known. */
struct routine *code_callee(const struct code *code, const struct routine *caller,
                            const struct step *step);

static inline struct call *code_call(const struct code *code, uint32_t index)
{
    return &g_array_index(code->calls, struct call, index);
}
