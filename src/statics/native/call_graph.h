/* code: the functions of a linkage, who calls whom, and what protects each instruction. */
#pragma once

#include "binary/symtab.h"
#include "decode/step.h"
#include "statics/link/linkage.h"
#include "statics/native/known_functions.h"

enum protection {
    PROTECTION_ONCE = 1 << 0, /* It runs only before or after main, or under a guard. */
    PROTECTION_LOCK = 1 << 1,
    PROTECTION_ATOMIC = 1 << 2,
    PROTECTION_ONE_THREAD = 1 << 3, /* Of an OpenMP team. That alone does not prevent a race. */
    PROTECTION_EXCLUSIVE = PROTECTION_ONCE | PROTECTION_LOCK,
};

struct routine {
    const char *name;      /* As linked, or NULL. */
    struct binary *binary; /* NULL for an import. */
    const struct code *code;
    struct routine *definition; /* The routine of another module that runs in its place, if any. */
    const struct symbol *symbol;
    GSList *parts;                          /* The symbols of its code, by rising address. */
    const struct library_function *library; /* Or NULL. */
    enum duty duty;
    uint32_t number;    /* Its index among the routines of all modules. */
    struct call *calls; /* Those that it makes. */
    uint32_t call_count;
    struct call *callers;    /* The calls to it, from any module. */
    const struct call *fork; /* If it is the body of an OpenMP region, a call that starts that. */
    int16_t *openmp_runners; /* For each instruction, who in a team runs it. NULL if all do. */
    bool reaches_openmp;     /* It or a callee has a barrier or a one-thread block. */
    bool is_exported, is_pointed_to; /* So it may be called from anywhere. */
    bool runs_once;                  /* It is a constructor, or is given to pthread_once. */
    bool has_atomics;
    uint8_t protection; /* What all its callers give it. */
};

struct call {
    uint64_t addr;
    struct routine *caller, *callee;
    struct call *next_caller; /* Another call to the same callee. */
    uint8_t protection;       /* Within the caller. */
};

typedef struct code {
    const struct linkage *linkage;
    struct steps *steps;
    GPtrArray *routines;
    struct index entries;
    GPtrArray *entered; /* The routine for each of those addresses. */
    GStringChunk *names;
    bool uses_openmp;
} Code;

/* NULL if tare cannot decode this processor's code. The routines have no numbers, callers or
 * protection until code_link has seen them. */
struct code *code_read(const struct linkage *linkage);
void code_free(struct code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* The other routine that a step calls or jumps to, if that is known. */
struct routine *code_callee(const struct code *code, const struct routine *caller,
                            const struct step *step);

/* The routine that starts at `addr`, or that the stub or import there stands for. May be NULL. */
struct routine *code_routine_at(const struct code *code, uint64_t addr);

/* Whether code that the audit cannot see may call it. */
static inline bool routine_is_entry(const struct routine *routine)
{
    return routine->is_exported || routine->is_pointed_to || !routine->callers;
}
