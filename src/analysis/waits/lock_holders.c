#include "analysis/waits/lock_holders.h"

#include "analysis/aggregate.h"
#include "base/interner.h"

static struct hold_row describe(const struct scope *scope, const int32_t *responsible,
                                const struct wait *wait)
{
    const struct profile *profile = scope->profile;
    struct hold_row row = { location_of_responsible(profile, responsible, wait->holder_node),
                            .lock = wait_is_for_held_lock(wait) ? wait->object : NULL,
                            .is_lock = wait_is_for_held_lock(wait),
                            .waited = *wait,
                            .top.function = PROFILE_NONE,
                            .wait = WAIT_WITHOUT_HOLDER(WAIT_OTHER, NULL, NULL) };
    row.holder = row.waker = location_of_function(profile, PROFILE_NONE);
    *(row.is_lock ? &row.holder : &row.waker) = row.location;
    if (wait->holder != PROFILE_NONE) {
        row.thread = profile_thread_name(profile, wait->holder);
        row.process = profile_process_of(profile, wait->holder)->name;
        row.state = "running";
    }
    if (wait->holder_wait != PROFILE_NONE) {
        row.wait = *PROFILE_ROW(profile->waits, wait, wait->holder_wait);
        row.state = "blocked";
    } else if (wait->holder_node != PROFILE_NONE && row.is_lock) {
        row.top = location_of_function(profile, scope_function(scope, wait->holder_node));
    }
    return row;
}

static int32_t number_of(struct interner *keys, struct interner *numbers,
                         const struct hold_row *row)
{
    const uint64_t parts[] = {
        (uintptr_t)row->waited.object,    row->is_lock ? 0 : (uintptr_t)row->waited.call,
        (uint32_t)row->location.function, (uintptr_t)row->state,
        (uint32_t)row->top.function,      (uintptr_t)row->wait.call,
        (uintptr_t)row->wait.object
    };
    int32_t key = PROFILE_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        key = interner_row_of_pair(&keys[0], key, interner_row(&keys[1], parts[i]));
    return interner_row(numbers, key);
}

static int compare_rows(const void *first, const void *second)
{
    const struct hold_row *a = first, *b = second;
    return a->is_lock != b->is_lock ? b->is_lock - a->is_lock
                                    : compare_descending(a->seconds, b->seconds);
}

GArray *hold_rows_if(const struct scope *scope, struct wait_filter filter)
{
    g_autofree int32_t *responsible = location_find_responsible(scope->profile);
    struct interner keys[2] = { 0 };
    g_auto(Interner) numbers = { 0 };
    g_autoptr(GArray) heaviest = g_array_new(false, true, sizeof(double));
    GArray *rows = g_array_new(false, false, sizeof(struct hold_row));
    double all_s = 0;
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);) {
        struct wait wait = wait_of(scope->profile, s.cost);
        if ((!wait_is_for_held_lock(&wait) && wait.holder == PROFILE_NONE) ||
            !wait_is_wanted(filter, &s))
            continue;
        struct hold_row part = describe(scope, responsible, &wait);
        int32_t id = number_of(keys, &numbers, &part);
        if (id == (int32_t)rows->len)
            profile_add(rows, &part);
        g_array_set_size(heaviest, rows->len);
        struct hold_row *row = PROFILE_ROW(rows, hold_row, id);
        if (s.value > g_array_index(heaviest, double, id)) {
            g_array_index(heaviest, double, id) = s.value;
            row->location = part.location;
        }
        row->thread = row->thread == part.thread ? row->thread : NULL;
        row->process = row->process == part.process ? row->process : NULL;
        row->seconds += s.value;
        all_s += s.value;
    }
    for (guint i = 0; i < rows->len; i++)
        PROFILE_ROW(rows, hold_row, i)->share = PROFILE_ROW(rows, hold_row, i)->seconds / all_s;
    interner_clear(&keys[0]);
    interner_clear(&keys[1]);
    g_array_sort(rows, compare_rows);
    return rows;
}

GArray *hold_rows(const struct scope *scope)
{
    return hold_rows_if(scope, (struct wait_filter){ 0 });
}
