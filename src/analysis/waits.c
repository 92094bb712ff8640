#include "analysis/waits.h"

#include "analysis/ids.h"
#include "analysis/tally.h"

static struct wait_row describe(const struct profile *profile, int32_t node, int32_t wait)
{
    struct wait_row row = { .site.function = PROFILE_NONE, .kind = WAIT_OTHER };
    if (node != PROFILE_NONE) {
        const struct node *at = PROFILE_ROW(profile->nodes, node, node);
        row.site = (struct site){ at->function, at->line, at->file };
    }
    if (wait != PROFILE_NONE) {
        row.kind = PROFILE_ROW(profile->waits, wait, wait)->kind;
        row.call = PROFILE_ROW(profile->waits, wait, wait)->call;
    }
    return row;
}

static int compare_rows(const void *first, const void *second)
{
    const struct wait_row *a = first, *b = second;
    return compare_descending(a->seconds, b->seconds);
}

GArray *wait_rows(const struct scope *scope)
{
    g_autofree int32_t *responsible = site_find_responsible(scope->profile);
    g_auto(Ids) places = IDS_INIT, waiters = IDS_INIT;
    g_autoptr(GArray) heaviest = g_array_new(false, true, sizeof(double));
    GArray *rows = g_array_new(false, true, sizeof(struct wait_row));
    double blocked_s = 0;
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);) {
        if (s.value <= 0)
            continue;
        struct wait_row part = describe(scope->profile, responsible[s.cost->node], s.cost->wait);
        int32_t id = ids_of_pair(&places, part.kind, part.site.function);
        g_array_set_size(rows, places.count);
        g_array_set_size(heaviest, places.count);
        struct wait_row *row = &g_array_index(rows, struct wait_row, id);
        if (s.value > g_array_index(heaviest, double, id)) {
            g_array_index(heaviest, double, id) = s.value;
            row->site = part.site;
            row->kind = part.kind;
            row->call = part.call;
        }
        int32_t waiters_before = waiters.count;
        row->threads += ids_of_pair(&waiters, id, s.cost->thread) == waiters_before;
        row->seconds += s.value;
        row->samples += (double)s.samples;
        blocked_s += s.value;
    }
    for (unsigned i = 0; i < rows->len; i++) {
        struct wait_row *row = &g_array_index(rows, struct wait_row, i);
        row->threads = (row->threads + scope->runs - 1) / scope->runs;
        row->share = row->seconds / blocked_s;
    }
    g_array_sort(rows, compare_rows);
    return rows;
}
