#include "analysis/waits/waits.h"

#include "analysis/aggregate.h"
#include "analysis/waits/idleness.h"
#include "base/interner.h"

#include <math.h>

/* An object needs this fraction of a function's waits of one kind to get a row of its own. */
static const double LEAST_OBJECT_SHARE = 0.1;

struct wait_row wait_row_at(struct location location)
{
    const struct wait_cause none = { { .function = PROFILE_NONE }, NAN, PROFILE_NONE, NAN };
    return (struct wait_row){ location, .holder = none, .waker = none, .main_cause = none };
}

/* Adds up seconds by a key of two numbers. */
typedef struct sums {
    struct interner ids;
    GArray *seconds;
} Sums;

static void sums_clear(struct sums *sums)
{
    interner_clear(&sums->ids);
    g_clear_pointer(&sums->seconds, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sums, sums_clear)

static int32_t sums_add(struct sums *sums, int32_t first, int32_t second, double seconds)
{
    if (!sums->seconds)
        sums->seconds = g_array_new(false, true, sizeof(double));
    int32_t id = interner_row_of_pair(&sums->ids, first, second);
    g_array_set_size(sums->seconds, sums->ids.count);
    g_array_index(sums->seconds, double, id) += seconds;
    return id;
}

static double sums_at(const struct sums *sums, int32_t id)
{
    return g_array_index(sums->seconds, double, id);
}

struct gathering {
    const struct profile *profile;
    const int32_t *responsible;
    struct interner *names;
    struct sums *places, *objects;
};

struct part {
    struct wait wait;
    struct location location;
    int32_t place, object;
};

static struct part add_part(const struct gathering *all, const struct cost *cost, double seconds)
{
    struct part part = { wait_of(all->profile, cost),
                         .location =
                             location_of_responsible(all->profile, all->responsible, cost->node) };
    part.place = sums_add(all->places, part.wait.kind, part.location.function, seconds);
    part.object = sums_add(all->objects, part.place,
                           interner_row(all->names, (uintptr_t)part.wait.object), seconds);
    return part;
}

/* The time of the function and of the thread that have caused most of a row's waiting so far. */
struct growing_cause {
    double function_s, thread_s, all_s;
};

struct growing_row {
    struct wait_row row;
    double heaviest_s, idle_s;
    struct growing_cause holder, waker;
};

struct cause_sums {
    struct sums *functions, *threads;
};

static void add_cause(const struct gathering *all, struct cause_sums sums, int32_t id,
                      struct growing_row *growing, const struct wait *wait, double seconds)
{
    if (wait->holder == PROFILE_NONE)
        return;
    bool is_lock = wait_is_for_held_lock(wait);
    struct wait_cause *cause = is_lock ? &growing->row.holder : &growing->row.waker;
    struct growing_cause *best = is_lock ? &growing->holder : &growing->waker;
    int32_t key = 2 * id + is_lock;
    int32_t function =
        location_of_responsible(all->profile, all->responsible, wait->holder_node).function;
    double function_s = sums_at(sums.functions, sums_add(sums.functions, key, function, seconds));
    double thread_s = sums_at(sums.threads, sums_add(sums.threads, key, wait->holder, seconds));
    best->all_s += seconds;
    if (function != PROFILE_NONE && function_s > best->function_s) {
        best->function_s = function_s;
        cause->location = location_of_function(all->profile, function);
    }
    if (thread_s > best->thread_s) {
        best->thread_s = thread_s;
        cause->thread = wait->holder;
    }
}

/* Each run has threads of its own, so one thread has only its run's part of the time. */
static void finish_cause(struct wait_cause *cause, const struct growing_cause *best, double row_s,
                         int32_t runs)
{
    cause->share = best->function_s > 0 ? best->function_s / row_s : NAN;
    if (best->thread_s * runs <= best->all_s / 2)
        cause->thread = PROFILE_NONE;
    else
        cause->thread_share = fmin(best->thread_s * runs, best->all_s) / row_s;
}

static void describe(struct growing_row *growing, const struct part *part, double seconds)
{
    struct wait_row *row = &growing->row;
    if (row->seconds == 0) {
        *row = wait_row_at(part->location);
        row->object = part->wait.object;
    }
    if (row->object != part->wait.object)
        row->object = WAIT_OTHER_OBJECTS;
    if (seconds > growing->heaviest_s) {
        growing->heaviest_s = seconds;
        row->location = part->location;
        row->kind = part->wait.kind;
        row->call = part->wait.call;
    }
}

static int compare_rows(const void *first, const void *second)
{
    const struct wait_row *a = first, *b = second;
    return compare_descending(a->seconds, b->seconds);
}

static GArray *finish(const struct scope *scope, const GArray *growing, double blocked_s)
{
    GArray *rows = g_array_new(false, false, sizeof(struct wait_row));
    for (unsigned i = 0; i < growing->len; i++) {
        struct growing_row *grown = PROFILE_ROW(growing, growing_row, i);
        struct wait_row *row = &grown->row;
        row->threads = (row->threads + scope->runs - 1) / scope->runs;
        row->share = row->seconds / blocked_s;
        row->idle = grown->idle_s > row->seconds / 2;
        finish_cause(&row->holder, &grown->holder, row->seconds, scope->runs);
        finish_cause(&row->waker, &grown->waker, row->seconds, scope->runs);
        row->main_cause = grown->waker.all_s > grown->holder.all_s ? row->waker : row->holder;
        profile_add(rows, row);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}

GArray *wait_rows_if(const struct scope *scope, struct wait_filter filter)
{
    const struct profile *profile = scope->profile;
    g_autofree int32_t *responsible = location_find_responsible(profile);
    g_autofree bool *is_idle = idleness_of_costs(scope);
    g_auto(Interner) names = { 0 }, numbers = { 0 }, waiters = { 0 };
    g_auto(Sums) places = { 0 }, objects = { 0 }, causing_functions = { 0 },
                 causing_threads = { 0 };
    const struct gathering all = { profile, responsible, &names, &places, &objects };
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);)
        if (wait_is_wanted(filter, &s))
            add_part(&all, s.cost, s.value);

    g_autoptr(GArray) rows = g_array_new(false, true, sizeof(struct growing_row));
    double blocked_s = 0;
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);) {
        if (!wait_is_wanted(filter, &s))
            continue;
        struct part part = add_part(&all, s.cost, 0);
        bool is_lesser =
            sums_at(&objects, part.object) < LEAST_OBJECT_SHARE * sums_at(&places, part.place);
        /* A wait that held the run up is kept apart from idle ones of other threads. */
        bool holds_up = !is_idle[cost_index(profile, s.cost)];
        int32_t id = interner_row_of_pair(&numbers, 2 * part.place + holds_up,
                                          is_lesser ? PROFILE_NONE : part.object);
        g_array_set_size(rows, numbers.count);
        struct growing_row *growing = PROFILE_ROW(rows, growing_row, id);
        describe(growing, &part, s.value);
        int32_t waiters_before = (int32_t)waiters.count;
        growing->row.threads +=
            interner_row_of_pair(&waiters, id, s.cost->thread) == waiters_before;
        growing->row.seconds += s.value;
        growing->row.samples += (double)s.samples;
        growing->idle_s += is_idle[cost_index(profile, s.cost)] ? s.value : 0;
        blocked_s += s.value;
        add_cause(&all, (struct cause_sums){ &causing_functions, &causing_threads }, id, growing,
                  &part.wait, s.value);
    }
    return finish(scope, rows, blocked_s);
}

GArray *wait_rows(const struct scope *scope)
{
    return wait_rows_if(scope, (struct wait_filter){ 0 });
}
