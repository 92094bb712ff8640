#include "analysis/events/gpu_idle.h"

#include "analysis/aggregate.h"
#include "analysis/events/gpu.h"
#include "base/interner.h"

#include <math.h>

/* ---- By function ---- */

static int compare_idle_rows(const void *first, const void *second)
{
    const struct gpu_idle_row *a = first, *b = second;
    return compare_heaviest(a->idle, 0, b->idle, 0);
}

/* Adds `part` to the row with this key. A row keeps the location of its first part. */
static void add_idle(GArray *rows, struct interner *keys, uint64_t key, struct gpu_idle_row part)
{
    int32_t index = interner_row(keys, key);
    if (index == (int32_t)rows->len)
        profile_add(rows, &(struct gpu_idle_row){ .location = part.location });
    struct gpu_idle_row *row = PROFILE_ROW(rows, gpu_idle_row, index);
    row->idle += part.idle;
    row->waiting += part.waiting;
    row->launching += part.launching;
}

static uint64_t line_key(struct location location)
{
    return interner_pair((uint32_t)location.function, location.line);
}

/* A thread that is queued for a core is in the middle of computing. */
static bool is_waiting(const struct profile *profile, const struct cost *cost)
{
    return cost->wait != PROFILE_NONE &&
           g_strcmp0(PROFILE_ROW(profile->waits, wait, cost->wait)->call, WAIT_CALL_CORE) != 0;
}

static bool is_latency(const struct profile *profile, const struct cost *cost)
{
    struct location top = location_of_node(profile, cost->node);
    const struct function *function = location_function(profile, &top);
    return function && g_str_equal(function->name, MARKER_LATENCY);
}

/* Merges rows for lines into rows for functions. */
static GArray *by_function(GArray *lines)
{
    GArray *rows = g_array_new(false, false, sizeof(struct gpu_idle_row));
    g_auto(Interner) functions = { 0 };
    g_array_sort(lines, compare_idle_rows);
    for (guint i = 0; i < lines->len; i++) {
        const struct gpu_idle_row *line = PROFILE_ROW(lines, gpu_idle_row, i);
        add_idle(rows, &functions, (uint32_t)line->location.function, *line);
    }
    g_array_sort(rows, compare_idle_rows);
    return rows;
}

GArray *gpu_idle_rows(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct gpu_idle_row));
    g_auto(Interner) keys = { 0 };
    g_autofree int32_t *responsible = location_find_responsible(profile);
    for (struct spending s = scope_spending(scope, MEASURE_GPU_IDLE); spending_next(&s);) {
        if (is_latency(profile, s.cost))
            continue;
        struct location location = location_of_responsible(profile, responsible, s.cost->node);
        double waiting_s = is_waiting(profile, s.cost) ? s.value : 0;
        add_idle(lines, &keys, line_key(location),
                 (struct gpu_idle_row){ location, .idle = s.value, .waiting = waiting_s });
    }
    /* Latency is taken from the activities, which know their launching line better. */
    for (guint i = 0; i < profile->gpu_activities->len; i++) {
        const struct gpu_activity *work = PROFILE_ROW(profile->gpu_activities, gpu_activity, i);
        double latency_s = scope->time_weights[work->thread] * work->latency_s;
        if (!(latency_s > 0))
            continue;
        struct location location = gpu_launcher_of(profile, responsible, work);
        add_idle(lines, &keys, line_key(location),
                 (struct gpu_idle_row){ location, .idle = latency_s, .launching = latency_s });
    }
    return by_function(lines);
}

struct location gpu_idle_waited_for(const struct scope *scope, int32_t function)
{
    const struct profile *profile = scope->profile;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct gpu_idle_row));
    g_auto(Interner) keys = { 0 };
    g_autofree int32_t *responsible = location_find_responsible(profile);
    double blocked_s = 0;
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);) {
        if (s.cost->wait == PROFILE_NONE ||
            location_of_responsible(profile, responsible, s.cost->node).function != function)
            continue;
        const struct wait *wait = PROFILE_ROW(profile->waits, wait, s.cost->wait);
        if (wait->kind == WAIT_GPU)
            continue;
        struct location holder = location_of_responsible(profile, responsible, wait->holder_node);
        add_idle(lines, &keys, line_key(holder), (struct gpu_idle_row){ holder, .idle = s.value });
        blocked_s += s.value;
    }
    g_autoptr(GArray) holders = by_function(lines);
    const struct gpu_idle_row *first = holders->len ? PROFILE_ROW(holders, gpu_idle_row, 0) : NULL;
    return first && first->idle > blocked_s / 2 ? first->location
                                                : (struct location){ .function = PROFILE_NONE };
}

/* ---- The usual causes ---- */

static const char *const cause_names[] = {
    [GPU_CAUSE_SYNCHRONOUS_COPY] = "synchronous copy",
    [GPU_CAUSE_PAGEABLE_COPY] = "pageable copy",
    [GPU_CAUSE_SYNCHRONOUS_PAGEABLE_COPY] = "synchronous pageable copy",
    [GPU_CAUSE_SHORT_KERNEL] = "short kernel",
};

static enum gpu_cause cause_of(const struct gpu_activity *work)
{
    /* One slow launch is usually the first, for which the driver compiles or loads the kernel. */
    if (work->kind == GPU_KIND_KERNEL)
        return work->slow_launches > MAX(work->n / 2, 1) ? GPU_CAUSE_SHORT_KERNEL : GPU_CAUSE_NONE;
    if (work->is_pageable)
        return work->is_synchronous ? GPU_CAUSE_SYNCHRONOUS_PAGEABLE_COPY : GPU_CAUSE_PAGEABLE_COPY;
    return work->is_synchronous ? GPU_CAUSE_SYNCHRONOUS_COPY : GPU_CAUSE_NONE;
}

static int compare_cause_rows(const void *first, const void *second)
{
    const struct gpu_cause_row *a = first, *b = second;
    return compare_heaviest(a->idle, a->total, b->idle, b->total);
}

GArray *gpu_cause_rows(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    GArray *rows = g_array_new(false, false, sizeof(struct gpu_cause_row));
    if (profile->gpu_activities->len == 0)
        return rows;
    g_autofree int32_t *responsible = location_find_responsible(profile);
    g_auto(Interner) lines = { 0 }, names = { 0 }, keys = { 0 };
    for (guint i = 0; i < profile->gpu_activities->len; i++) {
        const struct gpu_activity *work = PROFILE_ROW(profile->gpu_activities, gpu_activity, i);
        double weight = scope->time_weights[work->thread];
        enum gpu_cause cause = cause_of(work);
        if (cause == GPU_CAUSE_NONE || weight == 0 || work->n == 0 || isnan(work->latency_s))
            continue;
        struct location location = gpu_launcher_of(profile, responsible, work);
        const struct function *function = location_function(profile, &location);
        int32_t index = interner_row_of_pair(
            &keys, interner_add(&lines, line_key(location)),
            interner_add(&names, (uintptr_t)work->name) * GPU_CAUSE_NONE + cause);
        if (index == (int32_t)rows->len)
            profile_add(rows, &(struct gpu_cause_row){ .location = location,
                                                       .cause = cause,
                                                       .cause_name = cause_names[cause],
                                                       .name = work->name,
                                                       .where = function ? function->name : NULL });
        struct gpu_cause_row *row = PROFILE_ROW(rows, gpu_cause_row, index);
        row->idle += weight * (work->latency_s + (work->is_synchronous ? work->delay_after_s : 0));
        row->calls += weight * (double)work->calls;
        row->total += weight * (double)work->n * work->mean_s;
    }
    g_array_sort(rows, compare_cause_rows);
    return rows;
}
