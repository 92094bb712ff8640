#include "record/watch.h"

#include "record/books.h"
#include "record/clock.h"
#include "record/objects.h"
#include "record/places.h"
#include "record/shared.h"
#include "record/waits.h"

#include <math.h>
#include <string.h>

/* A sample stands for the CPU time since the one before. More than this many periods of it, outside
 * a long system call, means that the thread has been dodging the tick somewhere else. */
enum { MAX_PERIODS_PER_SAMPLE = 8 };

static const struct waiting not_waiting = { NO_NODE, PROFILE_NONE };

struct watch *watch_new(struct watchers *watchers, struct space *space, struct locks *locks,
                        pid_t tid)
{
    struct watch *watch = g_new(struct watch, 1);
    *watch =
        (struct watch){ watchers, space, locks, task_of(space->pid, tid), .waiting = not_waiting };
    struct accounts so_far = { 0 };
    task_read_accounts(&watch->task, &so_far);
    watch->start_ns = watch->polled_ns = clock_now_ns() - so_far.cpu_ns - so_far.runnable_ns;
    return watch;
}

static void clear_tallies(struct watch *watch)
{
    for (size_t i = 0; i < G_N_ELEMENTS(watch->tallies); i++)
        tally_clear(&watch->tallies[i]);
}

void watch_free(struct watch *watch)
{
    clear_tallies(watch);
    wait_memory_clear(&watch->wait_memory);
    task_close(&watch->task);
    ring_free(watch->ring);
    if (watch->page)
        shared_unmap_slot(watch->page);
    g_clear_pointer(&watch->events, shared_unmap_events);
    tracks_clear(&watch->tracks);
    g_clear_pointer(&watch->counters_before, g_array_unref);
    g_clear_pointer(&watch->arcs_before, g_array_unref);
    g_clear_pointer(&watch->timings_before, g_array_unref);
    for (size_t i = 0; i < BOOKS_PER_THREAD; i++)
        book_copy_free(watch->books_before[i]);
    g_free(watch);
}

static void place_runnable(struct watch *watch, uint32_t node, int64_t runnable_ns)
{
    if (runnable_ns <= 0)
        return;
    tally_at(&watch->tallies[LEDGER_RUNNABLE], node, PROFILE_NONE)->likely_ns += runnable_ns;
    watch->unplaced_runnable_ns -= runnable_ns;
}

static int64_t to_us(int64_t ns)
{
    return ns / TRACKS_STACK_TICK_NS;
}

uint32_t watch_add_sample(struct watch *watch, const struct stack_source *source, int64_t cpu_ns,
                          int64_t time_ns, bool *is_whole)
{
    struct watchers *watchers = watch->watchers;
    *is_whole = stacks_unwind(source, watchers->frames);
    uint32_t node = calltree_add(&watchers->tree, watchers->frames, *is_whole);
    struct tally_entry *entry = tally_at(&watch->tallies[LEDGER_CPU], node, PROFILE_NONE);
    entry->likely_ns += cpu_ns;
    entry->samples++;
    watch->cut_stacks += !*is_whole;
    tracks_add(&watch->tracks, &watchers->timeline,
               (struct topic){ node, PROFILE_NONE, TRACK_SAMPLES },
               (struct event){ to_us(time_ns - watchers->start_ns), (uint64_t)to_us(cpu_ns) });
    /* A thread is mostly preempted at a tick, and takes that tick's sample as it resumes. */
    place_runnable(watch, node, watch->unplaced_runnable_ns);
    return node;
}

void watch_drain_ring(struct watch *watch)
{
    int64_t period_ns = watch->watchers->sample_period_ns;
    const struct sample *sample = NULL;
    for (int i = 0;
         watch->ring && i < RING_WORDS / SAMPLE_WORDS && (sample = ring_next(watch->ring)); i++) {
        if (sample->question) {
            places_answer(watch, sample);
            continue;
        }
        int64_t cpu_ns = (int64_t)sample->cpu_ns;
        if (sample->after_system_call)
            watch->long_calls_ns += MAX(cpu_ns - period_ns, 0);
        else
            cpu_ns = MIN(cpu_ns, MAX_PERIODS_PER_SAMPLE * period_ns);
        struct stack_source source = { watch->space, sample->layout,
                                       stacks_registers(sample->registers), watch->ring,
                                       ring_read_word };
        bool is_whole = false;
        uint32_t node = watch_add_sample(watch, &source, cpu_ns,
                                         (int64_t)MIN(sample->time_ns, INT64_MAX), &is_whole);
        ring_advise(watch->ring, is_whole);
        locks_note_sample(&watch->held, sample, node);
    }
}

static struct tally_entry *wait_entry(struct watch *watch)
{
    return tally_at(&watch->tallies[LEDGER_BLOCKED], watch->waiting.node, watch->held_wait);
}

/* A wait seen at one end of an interval gets half of it, unless tare itself was stopped. */
static int64_t half_interval_ns(int64_t elapsed_ns)
{
    return MIN(elapsed_ns / 2, 250 * NS_PER_MS);
}

void watch_track_wait(const struct watch *watch, int64_t end_ns, struct tracks *tracks,
                      struct timeline *timeline)
{
    if (watch->waiting.node != NO_NODE && end_ns > watch->waiting_since_ns)
        tracks_add(tracks, timeline,
                   (struct topic){ watch->waiting.node, (int16_t)watch->waiting.wait, TRACK_WAITS },
                   (struct event){ to_us(end_ns - watch->watchers->start_ns),
                                   (uint64_t)to_us(end_ns - watch->waiting_since_ns) });
}

/* The thread has woken at some time since the last poll. */
static void leave_wait(struct watch *watch, const struct accounts *now, int64_t elapsed_ns,
                       int64_t awake_ns)
{
    int64_t runnable_ns = now->runnable_ns - watch->last.runnable_ns;
    watch_track_wait(watch, watch->polled_ns - awake_ns, &watch->tracks,
                     &watch->watchers->timeline);
    struct tally_entry *entry = wait_entry(watch);
    /* The kernel books time in the run queue only at its end, so until then it looked blocked. */
    if (awake_ns > elapsed_ns)
        entry->certain_ns -= MIN(entry->certain_ns, awake_ns - elapsed_ns);
    else
        entry->likely_ns += half_interval_ns(elapsed_ns);
    int64_t dispatches = MAX(now->dispatches - watch->last.dispatches, 1);
    place_runnable(watch, watch->waiting.node, runnable_ns / dispatches);
    watch->waiting = not_waiting;
}

static struct waiting locate(struct watch *watch, const struct accounts *accounts,
                             const struct stop *stop, uint64_t *owner_addr)
{
    struct watchers *watchers = watch->watchers;
    struct blocked_thread thread = { &watch->task, accounts, stop, &watch->wait_memory };
    struct waiting waiting = blocked_locate(&thread, watch->space, &watchers->tree);
    if (watch->page && watch->page->waits_for_gpu)
        waiting.wait = waits_for_gpu();
    *owner_addr = waits_owner_addr(&watch->task, stop, waiting.wait);
    if (!causes_are_full(&watchers->causes))
        waiting.wait =
            causes_with_object(&watchers->causes, waiting.wait,
                               objects_find(&watch->task, stop, waiting.wait, watch->space));
    return waiting;
}

struct waiting watch_peek(struct watch *watch)
{
    struct accounts now;
    struct stop stop;
    enum task_state state = watch->has_ended || !task_read_accounts(&watch->task, &now)
                                ? TASK_GONE
                                : task_read_stop(&watch->task, &stop);
    watch->is_gone |= state == TASK_GONE && !watch->has_ended;
    if (state == TASK_GONE)
        return not_waiting;
    bool is_blocked = state == TASK_BLOCKED;
    if (watch->waiting.node != NO_NODE && now.dispatches == watch->last.dispatches)
        return (struct waiting){ watch->waiting.node,
                                 is_blocked ? watch->waiting.wait : waits_for_core() };
    return is_blocked ? locate(watch, &now, &stop, &(uint64_t){ 0 }) : not_waiting;
}

static int32_t wait_with_holder(struct watch *watch)
{
    if (!watch->owner_addr)
        return watch->waiting.wait;
    return causes_with_holder(&watch->watchers->causes, watch->waiting.wait,
                              locks_find_holder(watch->locks, watch));
}

/* A thread that has been woken and has no core yet keeps its wait, which will give that time back.
 */
static void follow_holder(struct watch *watch)
{
    int32_t held_wait = wait_with_holder(watch);
    if (held_wait != watch->held_wait &&
        task_read_stop(&watch->task, &(struct stop){ 0 }) == TASK_BLOCKED)
        watch->held_wait = held_wait;
}

static void look_for_wait(struct watch *watch, int64_t elapsed_ns)
{
    struct stop stop;
    enum task_state state = task_read_stop(&watch->task, &stop);
    watch->is_gone = state == TASK_GONE;
    if (state != TASK_BLOCKED)
        return;
    watch->waiting = locate(watch, &watch->last, &stop, &watch->owner_addr);
    watch->held_wait = wait_with_holder(watch);
    wait_entry(watch)->likely_ns += half_interval_ns(elapsed_ns);
    wait_entry(watch)->samples++;
}

/* Threads name themselves early and seldom, so look ever less often. */
static void refresh_name(struct watch *watch, bool is_forced)
{
    if (!is_forced && watch->polled_ns < watch->name_due_ns)
        return;
    const char *name = task_name(&watch->task);
    watch->name = name ? name : watch->name;
    watch->name_due_ns = watch->polled_ns + MIN(watch->polled_ns - watch->start_ns, NS_PER_S);
}

/* Returns the time since the last poll if the thread has run in it, and otherwise 0. */
static int64_t advance(struct watch *watch)
{
    struct accounts now;
    if (!task_read_accounts(&watch->task, &now)) {
        watch->is_gone = true;
        return 0;
    }
    int64_t now_ns = clock_now_ns(), elapsed_ns = MAX(now_ns - watch->polled_ns, 1);
    watch->polled_ns = now_ns;
    bool was_waiting = watch->waiting.node != NO_NODE;
    if (memcmp(&now, &watch->last, sizeof now) == 0) {
        if (was_waiting)
            wait_entry(watch)->certain_ns += elapsed_ns;
        return 0;
    }
    int64_t runnable_ns = now.runnable_ns - watch->last.runnable_ns;
    int64_t awake_ns = runnable_ns + now.cpu_ns - watch->last.cpu_ns;
    watch->unplaced_runnable_ns += runnable_ns;
    if (was_waiting)
        leave_wait(watch, &now, elapsed_ns, awake_ns);
    watch->waiting_since_ns = now_ns - (was_waiting ? 0 : MAX(elapsed_ns - awake_ns, 0));
    watch->last = now;
    return elapsed_ns;
}

void watch_poll(struct watch *watch)
{
    if (watch->has_ended)
        watch->is_gone = task_is_gone(&watch->task);
    int64_t elapsed_ns = watch->has_ended ? 0 : advance(watch);
    watch->has_run = elapsed_ns > 0;
    if (!watch->has_run) {
        if (watch->waiting.node != NO_NODE && !watch->has_ended)
            follow_holder(watch);
        return;
    }
    look_for_wait(watch, elapsed_ns);
    watch_drain_ring(watch);
    refresh_name(watch, false);
}

void watch_catch_up(struct watch *watch)
{
    if (watch->has_ended)
        return;
    advance(watch);
    watch_drain_ring(watch);
    refresh_name(watch, true);
}

/* The page is the program's to scribble on, so its figures must lie within what we know. */
static void take_last_words(struct watch *watch)
{
    struct thread_page page;
    memcpy(&page, watch->page, sizeof page);
    int64_t end_ns = (int64_t)MIN(page.end_ns, (uint64_t)clock_now_ns());
    watch->polled_ns = MAX(end_ns, watch->start_ns);
    int64_t wall_ns = watch->polled_ns - watch->start_ns;
    watch->last.cpu_ns = (int64_t)MIN(page.cpu_ns, (uint64_t)(watch->base.cpu_ns + wall_ns));
    if (!page.ever_blocked)
        watch->last.runnable_ns =
            watch->base.runnable_ns + wall_ns - (watch->last.cpu_ns - watch->base.cpu_ns);
    g_autofree char *name = g_strndup(page.name, sizeof page.name);
    watch->name = g_intern_string(name);
}

void watch_end(struct watch *watch, bool by_page)
{
    if (watch->has_ended)
        return;
    if (!by_page || watch->page->ever_blocked)
        watch_catch_up(watch);
    if (by_page)
        take_last_words(watch);
    watch->has_ended = true;
}

int64_t watch_skip(struct watch *watch)
{
    struct accounts now;
    if (!task_read_accounts(&watch->task, &now))
        return 0;
    int64_t skipped_ns = clock_now_ns() - watch->polled_ns;
    watch->start_ns += skipped_ns;
    watch->polled_ns += skipped_ns;
    watch->base.cpu_ns += now.cpu_ns - watch->last.cpu_ns;
    watch->base.runnable_ns += now.runnable_ns - watch->last.runnable_ns;
    watch->last = now;
    watch->waiting = not_waiting;
    return skipped_ns;
}

void watch_restart(struct watch *watch)
{
    watch_poll(watch);
    watch_drain_ring(watch);
    clear_tallies(watch);
    watch->base = watch->last;
    watch->start_ns = watch->waiting_since_ns = watch->polled_ns;
    watch->unplaced_runnable_ns = watch->cut_stacks = watch->long_calls_ns = 0;
    watch->lost_before = watch->page ? watch->page->lost : 0;
}

/* Five standard errors, and a third besides, since load alone moves the count a little. */
static bool is_biased(const struct watch *watch, int64_t cpu_ns, int64_t samples)
{
    const struct watchers *watchers = watch->watchers;
    if (!watch->ring || !watchers->samples_at_tick)
        return false;
    double expected =
        (double)MAX(cpu_ns - watch->long_calls_ns, 0) / (double)watchers->sample_period_ns;
    return fabs((double)samples - expected) > MAX(5 * sqrt(expected + 1), expected / 3);
}

static void divide(const struct watch *watch, const int64_t *totals_ns, struct ledger *ledger)
{
    struct tally_entry waits = tally_sum(&watch->tallies[LEDGER_BLOCKED]);
    const int64_t slacks_ns[] = {
        /* The time after the last sample, and the drift between two clocks. */
        [LEDGER_CPU] = 2 * watch->watchers->sample_period_ns + totals_ns[LEDGER_CPU] / 50,
        [LEDGER_RUNNABLE] = totals_ns[LEDGER_RUNNABLE] / 2,
        /* Four standard errors of the number of waits seen. */
        [LEDGER_BLOCKED] = (int64_t)(4 * (double)waits.likely_ns / sqrt((double)waits.samples + 1)),
    };
    for (int32_t measure = 0; measure < (int32_t)G_N_ELEMENTS(slacks_ns); measure++) {
        struct cost unsampled = {
            .thread = (int32_t)ledger->threads->len,
            .node = (int32_t)calltree_child(&watch->watchers->tree, NO_NODE, SITE_UNSAMPLED),
            .measure = measure,
            .wait = measure == LEDGER_BLOCKED ? waits_unknown() : PROFILE_NONE,
        };
        tally_divide(&watch->tallies[measure], totals_ns[measure], slacks_ns[measure], unsampled,
                     ledger->costs);
    }
}

void watch_settle(const struct watch *watch, struct thread row, struct ledger *ledger)
{
    /* The accounts lag, so they are clamped only here, at the end. */
    int64_t cpu_ns = MAX(watch->last.cpu_ns - watch->base.cpu_ns, 0);
    int64_t wall_ns = MAX(watch->polled_ns - watch->start_ns, cpu_ns);
    int64_t runnable_ns =
        CLAMP(watch->last.runnable_ns - watch->base.runnable_ns, 0, wall_ns - cpu_ns);
    const int64_t totals_ns[] = { cpu_ns, runnable_ns, wall_ns - cpu_ns - runnable_ns };
    divide(watch, totals_ns, ledger);

    row.tid = watch->task.tid;
    row.name = watch->name ? watch->name : row.name;
    row.start_s = clock_seconds(MAX(watch->start_ns - watch->watchers->start_ns, 0));
    row.wall_s = clock_seconds(wall_ns);
    row.cpu_s = clock_seconds(totals_ns[LEDGER_CPU]);
    row.runnable_s = clock_seconds(totals_ns[LEDGER_RUNNABLE]);
    row.blocked_s = clock_seconds(totals_ns[LEDGER_BLOCKED]);
    g_array_append_val(ledger->threads, row);

    int64_t samples = tally_sum(&watch->tallies[LEDGER_CPU]).samples;
    /* No thread can lose more samples than there are microseconds in its life. */
    int64_t lost =
        watch->page ? (int64_t)MIN(watch->page->lost - watch->lost_before, (uint64_t)wall_ns / 1000)
                    : 0;
    ledger->samples += samples;
    ledger->lost_samples += lost;
    ledger->cut_stacks += watch->cut_stacks;
    if (is_biased(watch, cpu_ns, samples + lost))
        ledger->biased_cpu_ns += cpu_ns;
}
