#include "record/target/thread.h"

#include "record/clock.h"
#include "record/collect/offcpu/wait_object.h"
#include "record/collect/offcpu/wait_type.h"
#include "record/collect/zones/zone_buffers.h"
#include "record/ipc/shared_memory.h"
#include "record/stack/stack_ids.h"
#include "record/target/peak_memory.h"

#include <math.h>
#include <string.h>
#include <sys/syscall.h>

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
    cpu_samples_clear(&watch->cpu);
    tally_clear(&watch->runnable);
    tally_clear(&watch->blocked);
}

void watch_free(struct watch *watch)
{
    clear_tallies(watch);
    wait_memory_clear(&watch->wait_memory);
    task_close(&watch->task);
    ring_free(watch->ring);
    if (watch->page) {
        perf_timer_close(&watch->perf_timer);
        shared_unmap_slot(watch->page);
    }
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
    tally_at(&watch->runnable, node, PROFILE_NONE)->likely_ns += runnable_ns;
    watch->unplaced_runnable_ns -= runnable_ns;
}

static int64_t to_us(int64_t ns)
{
    return ns / TRACKS_STACK_TICK_NS;
}

static struct cpu_sample unwind_sample(struct watch *watch, const struct stack_source *source,
                                       int64_t cpu_ns)
{
    struct watchers *watchers = watch->watchers;
    bool is_whole = stacks_unwind(source, watchers->frames);
    return (struct cpu_sample){
        .node = calltree_add(&watchers->tree, watchers->frames, is_whole),
        .cpu_ns = cpu_ns,
        .period_ns = cpu_ns,
        .is_cut = !is_whole,
        .is_on_counter = space_follows_counter(source->space, source->layout,
                                               source->registers.value[REGISTER_PC]),
    };
}

static void add_sample(struct watch *watch, struct cpu_sample sample, int64_t time_ns)
{
    struct watchers *watchers = watch->watchers;
    cpu_samples_add(&watch->cpu, &watchers->tree, sample);
    tracks_add(
        &watch->tracks, &watchers->timeline,
        (struct topic){ sample.node, PROFILE_NONE, TRACK_SAMPLES },
        (struct event){ to_us(time_ns - watchers->start_ns), (uint64_t)to_us(sample.cpu_ns) });
    /* A thread is mostly preempted at a tick, and takes that tick's sample as it resumes. */
    place_runnable(watch, sample.node, watch->unplaced_runnable_ns);
}

void watch_add_sample(struct watch *watch, const struct stack_source *source, int64_t time_ns)
{
    add_sample(watch, unwind_sample(watch, source, watch->watchers->sample_period_ns), time_ns);
}

static void take_sample(struct watch *watch, const struct sample *raw)
{
    struct watchers *watchers = watch->watchers;
    struct stack_source source = { watch->space, raw->layout, stacks_registers(raw->registers),
                                   watch->ring, ring_read_word };
    struct cpu_sample sample = unwind_sample(watch, &source, (int64_t)raw->cpu_ns);
    ring_advise(watch->ring, !sample.is_cut);
    /* If the runtime itself had blocked the signal, then that is where the time went. */
    if ((raw->flags & SAMPLE_IS_LATE) &&
        calltree_node_site(&watchers->tree, sample.node) != SITE_TARE) {
        watch->cpu.late_ns += sample.cpu_ns;
        return;
    }
    sample.is_tick = raw->flags & SAMPLE_AT_TICK;
    if (!sample.is_tick)
        sample.cpu_ns = perf_timer_weight_ns(sample.cpu_ns);
    else if (raw->cpu_ns <= raw->ticks_ns)
        sample.period_ns = MAX(watchers->sample_period_ns, 1);
    add_sample(watch, sample, (int64_t)MIN(raw->time_ns, INT64_MAX));
    locks_note_sample(&watch->held, raw, sample.node);
}

void watch_drain_ring(struct watch *watch)
{
    const struct sample *sample = NULL;
    for (int i = 0;
         watch->ring && i < RING_WORDS / SAMPLE_WORDS && (sample = ring_next(watch->ring)); i++) {
        if (sample->question) {
            places_answer(watch, sample);
            continue;
        }
        watch->signalled_cpu_ns = watch->last.cpu_ns;
        if (sample->flags & SAMPLE_AT_TICK)
            cpu_samples_note_tick(&watch->cpu, sample);
        if (sample->cpu_ns)
            take_sample(watch, sample);
    }
}

static void update_perf_timer(struct watch *watch)
{
    /* Few enough that the signals which queue up meanwhile do no harm. A long system call looks
     * the same, but has no need of the timer. */
    enum { MOST_SILENT_PERIODS = 64 };
    /* A faster tick would take the timer's cost over its budget of 1%. */
    const int64_t shortest_period_ns = 2 * NS_PER_MS;
    struct watchers *watchers = watch->watchers;
    int64_t period_ns = MAX(watchers->sample_period_ns, shortest_period_ns);
    if (!watch->page)
        return;
    perf_timer_update(&watch->perf_timer, &watchers->perf_permit,
                      &(struct perf_timer_target){
                          .tid = watch->task.tid,
                          .page = watch->page,
                          .accounts = watch->last,
                          .now_ns = watch->polled_ns,
                          .period_ns = period_ns,
                          .holds_back_signals = watch->last.cpu_ns - watch->signalled_cpu_ns >
                                                MOST_SILENT_PERIODS * period_ns,
                      });
}

void watch_check_perf_timer(struct watch *watch)
{
    if (watch->page && watch->page->perf_period_ns && !watch->page->accepts_perf_timer)
        perf_timer_stop(&watch->perf_timer, watch->page);
}

static struct tally_entry *wait_entry(struct watch *watch)
{
    return tally_at(&watch->blocked, watch->waiting.node, watch->held_wait);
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

static bool starts_process(int64_t call)
{
#ifdef SYS_vfork
    if (call == SYS_vfork)
        return true;
#endif
    return call == SYS_clone || call == SYS_clone3;
}

static void look_for_wait(struct watch *watch, int64_t elapsed_ns)
{
    struct stop stop;
    enum task_state state = task_read_stop(&watch->task, &stop);
    watch->is_gone = state == TASK_GONE;
    watch->awaits_vfork = state == TASK_BLOCKED && starts_process(stop.call);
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

/* A zombie's accounts are final, and can be read until its parent has waited for it. */
static void poll_ended(struct watch *watch)
{
    watch->is_gone = task_is_gone(&watch->task);
    watch->gone_ns = clock_now_ns();
    struct accounts now;
    if (!watch->is_exiting || !task_read_accounts(&watch->task, &now))
        return;
    watch->exit_cpu_ns = MAX(now.cpu_ns - watch->last.cpu_ns, 0);
    watch->exit_read_ns = watch->gone_ns;
    watch->has_final_accounts = watch->is_gone;
}

static void end_burst(struct watch *watch)
{
    burst_end(&watch->cpu.burst, watch->last.cpu_ns, watch->last.dispatches, &watch->cpu.places);
}

void watch_poll(struct watch *watch)
{
    if (watch->has_ended)
        poll_ended(watch);
    int64_t elapsed_ns = watch->has_ended ? 0 : advance(watch);
    watch->has_run = elapsed_ns > 0;
    if (!watch->has_run) {
        if (watch->waiting.node != NO_NODE && !watch->has_ended)
            follow_holder(watch);
        return;
    }
    look_for_wait(watch, elapsed_ns);
    watch_drain_ring(watch);
    if (watch->waiting.node != NO_NODE)
        end_burst(watch);
    update_perf_timer(watch);
    refresh_name(watch, false);
}

void watch_catch_up(struct watch *watch)
{
    if (watch->has_ended)
        return;
    advance(watch);
    watch_drain_ring(watch);
    if (watch->task.tid == watch->task.pid)
        watch->ticks_before_hold = process_ticks_of(watch->task.pid);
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
    watch_drain_ring(watch);
    end_burst(watch);
    watch->has_ended = true;
}

void watch_exit(struct watch *watch, bool is_caller)
{
    if (watch->has_ended)
        return;
    watch_end(watch, false);
    watch->is_exiting = true;
    watch->exit_read_ns = watch->gone_ns = watch->polled_ns;
    /* A recorder that is late finds the process's exit already in these accounts. */
    int64_t own_cpu_ns = is_caller ? (int64_t)MIN(watch->page->cpu_ns, INT64_MAX) : INT64_MAX;
    if (own_cpu_ns > watch->base.cpu_ns && own_cpu_ns < watch->last.cpu_ns) {
        watch->exit_cpu_ns = watch->last.cpu_ns - own_cpu_ns;
        watch->last.cpu_ns = own_cpu_ns;
    }
}

/* The kernel splits a process's CPU time into user and system time by its ticks, and calls all of
 * it user time if there were none. */
static void book_setup(struct watch *watch, int64_t cpu_ns)
{
    struct process_ticks now = process_ticks_of(watch->task.pid), before = watch->ticks_before_hold;
    if (now.all_ns == before.all_ns)
        before = (struct process_ticks){ 0 };
    int64_t ticks_ns = now.all_ns - before.all_ns;
    double user_part = ticks_ns > 0 ? (double)(now.user_ns - before.user_ns) / (double)ticks_ns : 1;
    int64_t user_ns = (int64_t)(CLAMP(user_part, 0, 1) * (double)cpu_ns);
    watch->watchers->ledger.setup_user_ns += user_ns;
    watch->watchers->ledger.setup_system_ns += cpu_ns - user_ns;
}

int64_t watch_skip(struct watch *watch)
{
    const int64_t large_patch_ns = 2 * NS_PER_MS;
    struct accounts now;
    if (!task_read_accounts(&watch->task, &now))
        return 0;
    int64_t skipped_ns = clock_now_ns() - watch->polled_ns;
    watch->start_ns += skipped_ns;
    watch->polled_ns += skipped_ns;
    book_setup(watch, now.cpu_ns - watch->last.cpu_ns);
    if (now.cpu_ns - watch->last.cpu_ns > large_patch_ns)
        peak_memory_reset(watch->task.pid);
    watch->cpu.burst.start_ns = watch->signalled_cpu_ns = now.cpu_ns;
    watch->cpu.burst.start_dispatches = now.dispatches;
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
    watch->unplaced_runnable_ns = 0;
    watch->sampling_before_ns = watch->page ? watch->page->sampling_ns : 0;
    watch->lost_before = watch->page ? watch->page->lost : 0;
}

static struct cost marker_cost(const struct watch *watch, uint32_t site, int32_t measure,
                               const struct ledger *ledger)
{
    return (struct cost){
        .thread = (int32_t)ledger->threads->len,
        .node = (int32_t)calltree_child(&watch->watchers->tree, NO_NODE, site),
        .measure = measure,
        .wait = measure == LEDGER_BLOCKED ? waits_unknown() : PROFILE_NONE,
    };
}

static void settle_exit(const struct watch *watch, struct ledger *ledger)
{
    struct cost cost = marker_cost(watch, SITE_EXIT, LEDGER_CPU, ledger);
    cost.value = clock_seconds(watch->exit_cpu_ns);
    if (!watch->has_final_accounts)
        profile_add(ledger->unseen_exits,
                    &(struct unseen_exit){ cost.thread, ledger->costs->len,
                                           clock_seconds(watch->gone_ns - watch->exit_read_ns) });
    profile_add(ledger->costs, &cost);
}

static void divide(const struct watch *watch, int64_t cpu_ns, int64_t runnable_ns,
                   int64_t blocked_ns, struct ledger *ledger)
{
    if (watch->is_exiting)
        settle_exit(watch, ledger);
    cpu_samples_settle(&watch->cpu, cpu_ns, watch->watchers->sample_period_ns,
                       marker_cost(watch, SITE_UNSAMPLED, LEDGER_CPU, ledger), ledger);
    tally_divide(&watch->runnable, runnable_ns, runnable_ns / 2,
                 marker_cost(watch, SITE_UNSAMPLED, LEDGER_RUNNABLE, ledger), ledger->costs);
    /* Four standard errors of the number of waits seen. */
    struct tally_entry waits = tally_sum(&watch->blocked);
    int64_t slack_ns = (int64_t)(4 * (double)waits.likely_ns / sqrt((double)waits.samples + 1));
    tally_divide(&watch->blocked, blocked_ns, slack_ns,
                 marker_cost(watch, SITE_UNSAMPLED, LEDGER_BLOCKED, ledger), ledger->costs);
}

void watch_settle(const struct watch *watch, struct thread row, struct ledger *ledger)
{
    /* The accounts lag, so they are clamped only here, at the end. */
    int64_t cpu_ns = MAX(watch->last.cpu_ns - watch->base.cpu_ns, 0);
    int64_t end_ns = MIN(watch->polled_ns, watch->end_limit_ns ? watch->end_limit_ns : INT64_MAX);
    int64_t wall_ns = MAX(end_ns - watch->start_ns, cpu_ns);
    int64_t runnable_ns =
        CLAMP(watch->last.runnable_ns - watch->base.runnable_ns, 0, wall_ns - cpu_ns);
    int64_t blocked_ns = wall_ns - cpu_ns - runnable_ns;
    divide(watch, cpu_ns, runnable_ns, blocked_ns, ledger);

    row.tid = watch->task.tid;
    row.name = watch->name ? watch->name : row.name;
    row.start_s = clock_seconds(MAX(watch->start_ns - watch->watchers->start_ns, 0));
    row.wall_s = clock_seconds(wall_ns + watch->exit_cpu_ns);
    row.cpu_s = clock_seconds(cpu_ns + watch->exit_cpu_ns);
    row.runnable_s = clock_seconds(runnable_ns);
    row.blocked_s = clock_seconds(blocked_ns);
    g_array_append_val(ledger->threads, row);
    if (!watch->page)
        return;
    /* No thread can lose more samples than there are microseconds in its life. */
    ledger->lost_samples +=
        (int64_t)MIN(watch->page->lost - watch->lost_before, (uint64_t)wall_ns / 1000);
    ledger->sampling_ns +=
        (int64_t)MIN(watch->page->sampling_ns - watch->sampling_before_ns, (uint64_t)cpu_ns);
}
