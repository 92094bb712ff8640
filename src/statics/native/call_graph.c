#include "statics/native/call_graph.h"

static void free_routine(void *data)
{
    struct routine *routine = data;
    g_slist_free(routine->parts);
    g_free(routine->calls);
    g_free(routine->openmp_runners);
    g_free(routine);
}

struct call_graph *call_graph_new(const struct linkage *linkage)
{
    struct steps *steps = steps_new();
    if (!steps)
        return NULL;
    struct call_graph *graph = g_new(struct call_graph, 1);
    *graph = (struct call_graph){
        .linkage = linkage,
        .steps = steps,
        .routines = g_ptr_array_new_with_free_func(free_routine),
        .entered = g_ptr_array_new(),
        .names = g_string_chunk_new(4096),
    };
    return graph;
}

void call_graph_free(struct call_graph *graph)
{
    steps_free(graph->steps);
    g_ptr_array_unref(graph->routines);
    interner_clear(&graph->entries);
    g_ptr_array_unref(graph->entered);
    g_string_chunk_free(graph->names);
    g_free(graph);
}

struct routine *call_graph_routine_at(const struct call_graph *graph, uint64_t addr)
{
    uint32_t number = 0;
    return interner_find(&graph->entries, addr, &number) ? graph->entered->pdata[number] : NULL;
}

struct routine *call_graph_callee(const struct call_graph *graph, const struct routine *caller,
                                  const struct step *step)
{
    if (!step->target || step->flow == FLOW_NEXT)
        return NULL;
    uint64_t addr =
        step->is_direct ? step->target : linkage_fixed_pointer(graph->linkage, step->target);
    if (step->flow != FLOW_CALL && addr - caller->symbol->addr < caller->symbol->size_bytes)
        return NULL;
    struct routine *callee = call_graph_routine_at(graph, addr);
    return callee && callee->definition ? callee->definition : callee;
}
