/* call_graph: the functions of one module, and the direct calls between them. call_scan.h fills a
 * graph in from the machine code, and graph_link.h joins the graphs of several modules.
 *
 * A function of the audited code is called a routine, to keep it apart from a profile's function.
 * A step is one decoded instruction (see decode/step.h). */
#pragma once

#include "binary/functions/symtab.h"
#include "decode/step.h"
#include "statics/link/linkage.h"
#include "statics/native/known_functions.h"

/* What keeps other threads away from an instruction. These are bits of a set. */
enum protection {
    PROTECTION_ONCE = 1 << 0, /* It runs only before or after main, or as a guarded initialiser. */
    PROTECTION_LOCK = 1 << 1,
    PROTECTION_ATOMIC = 1 << 2,
    /* One thread of an OpenMP team runs it. That alone does not prevent a race: see openmp.h. */
    PROTECTION_ONE_THREAD = 1 << 3,
    PROTECTION_EXCLUSIVE = PROTECTION_ONCE | PROTECTION_LOCK,
};

/* A function that the module defines or imports. An import has no binary, symbol or parts. */
struct routine {
    const char *name; /* As linked. NULL if the file is stripped. */
    const struct call_graph *graph;
    struct binary *binary;
    const struct symbol *symbol;
    GSList *parts; /* The symbols of its code, including a .cold part, by rising address. */
    const struct known_function *known; /* NULL unless tare knows the function by its name. */
    enum call_effect effect;
    struct call_edge *calls; /* The calls and tail calls that it makes, by rising address. */
    uint32_t call_count;
    const struct call_edge *fork; /* For the body of an OpenMP region, the call that starts it. */
    bool is_exported;             /* Code that is not audited may call it by name. */
    bool is_pointed_to;           /* Its address is taken, so any code may call it. */
    bool runs_once;               /* It is a constructor, or is passed to pthread_once. */
    bool has_atomics;

    /* graph_link sets the rest. */
    uint32_t number;            /* Its index among the routines of all modules. */
    struct routine *definition; /* The routine of another module that runs in its place, or NULL. */
    struct call_edge *callers;  /* A list of the calls to it, from any module. */
    uint8_t protection;         /* The weakest protection with which it is ever called. */
    /* For each step, which thread of a team runs it (see openmp.h). NULL if every thread does. */
    int16_t *openmp_runners;
    bool reaches_openmp; /* It, or something that it calls, has a barrier or a one-thread block. */
};

struct call_edge {
    uint64_t addr; /* The address of the call instruction. */
    struct routine *caller, *callee;
    struct call_edge *next_caller; /* The next in the callee's list of callers. */
    uint8_t protection;            /* What the caller's own code provides at the call. */
};

typedef struct call_graph {
    const struct linkage *linkage;
    struct steps *steps; /* The instruction decoder. */
    GPtrArray *routines;
    struct interner entries; /* Numbers each address at which a routine can be called. */
    GPtrArray *entered;      /* The routine for each of those numbers. */
    GStringChunk *names;
    bool uses_openmp;
} CallGraph;

/* Returns an empty graph, or NULL if tare cannot decode this processor's code. The linkage must
 * outlive it. */
struct call_graph *call_graph_new(const struct linkage *linkage);
void call_graph_free(struct call_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, call_graph_free)

/* Returns the routine that starts at `addr`, or that a PLT stub there leads to. NULL if none does.
 */
struct routine *call_graph_routine_at(const struct call_graph *graph, uint64_t addr);
/* Returns the routine that `step` calls or jumps to, which may be in another module. Returns NULL
 * for a jump within `caller`, and if the target is unknown. */
struct routine *call_graph_callee(const struct call_graph *graph, const struct routine *caller,
                                  const struct step *step);

/* Whether code that the audit cannot see may call the routine. */
static inline bool routine_is_entry(const struct routine *routine)
{
    return routine->is_exported || routine->is_pointed_to || !routine->callers;
}
