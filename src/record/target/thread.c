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

struct traced_thread *thread_new(struct recording *recording, struct address_space *space,
                                 struct locks *locks, pid_t tid)
{
    struct traced_thread *thread = g_new(struct traced_thread, 1);
    *thread = (struct traced_thread){ recording, space, locks, task_of(space->pid, tid),
                                      .waiting = not_waiting };
    struct schedstat so_far = { 0 };
    task_read_schedstat(&thread->task, &so_far);
    thread->start_ns = thread->polled_ns = clock_now_ns() - so_far.cpu_ns - so_far.runnable_ns;
    return thread;
}

static void clear_times(struct traced_thread *thread)
{
    cpu_samples_clear(&thread->cpu);
    time_by_stack_clear(&thread->runnable);
    time_by_stack_clear(&thread->blocked);
}

void thread_free(struct traced_thread *thread)
{
    clear_times(thread);
    wait_memory_clear(&thread->wait_memory);
    task_close(&thread->task);
    sample_ring_free(thread->ring);
    if (thread->page) {
        perf_timer_close(&thread->perf_timer);
        shared_memory_unmap_slot(thread->page);
    }
    g_clear_pointer(&thread->events, shared_memory_unmap_events);
    tracks_clear(&thread->tracks);
    g_clear_pointer(&thread->counters_before, g_array_unref);
    g_clear_pointer(&thread->arcs_before, g_array_unref);
    g_clear_pointer(&thread->timings_before, g_array_unref);
    for (size_t i = 0; i < ZONE_BUFFERS_PER_THREAD; i++)
        zone_buffer_copy_free(thread->zone_buffers_before[i]);
    g_free(thread);
}

static void place_runnable(struct traced_thread *thread, uint32_t node, int64_t runnable_ns)
{
    if (runnable_ns <= 0)
        return;
    time_by_stack_at(&thread->runnable, node, PROFILE_NONE)->likely_ns += runnable_ns;
    thread->unplaced_runnable_ns -= runnable_ns;
}

static int64_t to_us(int64_t ns)
{
    return ns / TRACKS_STACK_TICK_NS;
}

static struct cpu_sample unwind_sample(struct traced_thread *thread,
                                       const struct stack_source *source, int64_t cpu_ns)
{
    struct recording *recording = thread->recording;
    bool is_whole = unwind_thread(source, recording->frames);
    return (struct cpu_sample){
        .node = calltree_add(&recording->tree, recording->frames, is_whole),
        .cpu_ns = cpu_ns,
        .period_ns = cpu_ns,
        .is_cut = !is_whole,
        .is_on_counter = address_space_follows_counter(source->space, source->module_map,
                                                       source->registers.value[REGISTER_PC]),
    };
}

static void add_sample(struct traced_thread *thread, struct cpu_sample sample, int64_t time_ns)
{
    struct recording *recording = thread->recording;
    cpu_samples_add(&thread->cpu, &recording->tree, sample);
    tracks_add(
        &thread->tracks, &recording->timeline,
        (struct track_key){ sample.node, PROFILE_NONE, TRACK_SAMPLES },
        (struct event){ to_us(time_ns - recording->start_ns), (uint64_t)to_us(sample.cpu_ns) });
    /* A thread is mostly preempted at a tick, and takes that tick's sample as it resumes. */
    place_runnable(thread, sample.node, thread->unplaced_runnable_ns);
}

void thread_add_sample(struct traced_thread *thread, const struct stack_source *source,
                       int64_t time_ns)
{
    add_sample(thread, unwind_sample(thread, source, thread->recording->sample_period_ns), time_ns);
}

static void take_sample(struct traced_thread *thread, const struct sample *raw_sample)
{
    struct recording *recording = thread->recording;
    struct stack_source source = { thread->space, raw_sample->module_map,
                                   unwind_registers_of(raw_sample->registers), thread->ring,
                                   sample_ring_read_word };
    struct cpu_sample sample = unwind_sample(thread, &source, (int64_t)raw_sample->cpu_ns);
    sample_ring_advise(thread->ring, !sample.is_cut);
    /* If the runtime itself had blocked the signal, then that is where the time went. */
    if ((raw_sample->flags & SAMPLE_IS_LATE) &&
        calltree_node_site(&recording->tree, sample.node) != SITE_TARE) {
        thread->cpu.late_ns += sample.cpu_ns;
        return;
    }
    sample.is_tick = raw_sample->flags & SAMPLE_AT_TICK;
    if (!sample.is_tick)
        sample.cpu_ns = perf_timer_weight_ns(sample.cpu_ns);
    else if (raw_sample->cpu_ns <= raw_sample->ticks_ns)
        sample.period_ns = MAX(recording->sample_period_ns, 1);
    add_sample(thread, sample, (int64_t)MIN(raw_sample->time_ns, INT64_MAX));
    locks_note_sample(&thread->held, raw_sample, sample.node);
}

void thread_drain_ring(struct traced_thread *thread)
{
    const struct sample *sample = NULL;
    for (int i = 0;
         thread->ring && i < RING_WORDS / SAMPLE_WORDS && (sample = sample_ring_next(thread->ring));
         i++) {
        if (sample->request_id) {
            stack_ids_answer(thread, sample);
            continue;
        }
        thread->signalled_cpu_ns = thread->last.cpu_ns;
        if (sample->flags & SAMPLE_AT_TICK)
            cpu_samples_note_tick(&thread->cpu, sample);
        if (sample->cpu_ns)
            take_sample(thread, sample);
    }
}

static void update_perf_timer(struct traced_thread *thread)
{
    /* Few enough that the signals which queue up meanwhile do no harm. A long system call looks
     * the same, but has no need of the timer. */
    enum { MOST_SILENT_PERIODS = 64 };
    /* A faster tick would take the timer's cost over its budget of 1%. */
    const int64_t shortest_period_ns = 2 * NS_PER_MS;
    struct recording *recording = thread->recording;
    int64_t period_ns = MAX(recording->sample_period_ns, shortest_period_ns);
    if (!thread->page)
        return;
    perf_timer_update(&thread->perf_timer, &recording->perf_permit,
                      &(struct perf_timer_target){
                          .tid = thread->task.tid,
                          .page = thread->page,
                          .schedstat = thread->last,
                          .now_ns = thread->polled_ns,
                          .period_ns = period_ns,
                          .holds_back_signals = thread->last.cpu_ns - thread->signalled_cpu_ns >
                                                MOST_SILENT_PERIODS * period_ns,
                      });
}

void thread_check_perf_timer(struct traced_thread *thread)
{
    if (thread->page && thread->page->perf_period_ns && !thread->page->accepts_perf_timer)
        perf_timer_stop(&thread->perf_timer, thread->page);
}

static struct stack_time *wait_entry(struct traced_thread *thread)
{
    return time_by_stack_at(&thread->blocked, thread->waiting.node, thread->held_wait);
}

/* A wait seen at one end of an interval gets half of it, unless tare itself was stopped. */
static int64_t half_interval_ns(int64_t elapsed_ns)
{
    return MIN(elapsed_ns / 2, 250 * NS_PER_MS);
}

void thread_track_wait(const struct traced_thread *thread, int64_t end_ns, struct tracks *tracks,
                       struct timeline *timeline)
{
    if (thread->waiting.node != NO_NODE && end_ns > thread->waiting_since_ns)
        tracks_add(
            tracks, timeline,
            (struct track_key){ thread->waiting.node, (int16_t)thread->waiting.wait, TRACK_WAITS },
            (struct event){ to_us(end_ns - thread->recording->start_ns),
                            (uint64_t)to_us(end_ns - thread->waiting_since_ns) });
}

/* The thread has woken at some time since the last poll. */
static void leave_wait(struct traced_thread *thread, const struct schedstat *now,
                       int64_t elapsed_ns, int64_t awake_ns)
{
    int64_t runnable_ns = now->runnable_ns - thread->last.runnable_ns;
    thread_track_wait(thread, thread->polled_ns - awake_ns, &thread->tracks,
                      &thread->recording->timeline);
    struct stack_time *entry = wait_entry(thread);
    /* The kernel books time in the run queue only at its end, so until then it looked blocked. */
    if (awake_ns > elapsed_ns)
        entry->certain_ns -= MIN(entry->certain_ns, awake_ns - elapsed_ns);
    else
        entry->likely_ns += half_interval_ns(elapsed_ns);
    int64_t dispatches = MAX(now->dispatches - thread->last.dispatches, 1);
    place_runnable(thread, thread->waiting.node, runnable_ns / dispatches);
    thread->waiting = not_waiting;
}

static struct waiting locate(struct traced_thread *thread, const struct schedstat *schedstat,
                             const struct syscall_state *syscall, uint64_t *owner_addr)
{
    struct recording *recording = thread->recording;
    struct blocked_thread blocked = { &thread->task, schedstat, syscall, &thread->wait_memory };
    struct waiting waiting = blocked_stack_find(&blocked, thread->space, &recording->tree);
    if (thread->page && thread->page->waits_for_gpu)
        waiting.wait = wait_type_for_gpu();
    *owner_addr = wait_type_owner_addr(&thread->task, syscall, waiting.wait);
    if (!wait_table_is_full(&recording->waits))
        waiting.wait = wait_table_with_object(
            &recording->waits, waiting.wait,
            wait_object_find(&thread->task, syscall, waiting.wait, thread->space));
    return waiting;
}

struct waiting thread_peek(struct traced_thread *thread)
{
    struct schedstat now;
    struct syscall_state syscall;
    enum task_state state = thread->has_ended || !task_read_schedstat(&thread->task, &now)
                                ? TASK_GONE
                                : task_read_syscall(&thread->task, &syscall);
    thread->is_gone |= state == TASK_GONE && !thread->has_ended;
    if (state == TASK_GONE)
        return not_waiting;
    bool is_blocked = state == TASK_BLOCKED;
    if (thread->waiting.node != NO_NODE && now.dispatches == thread->last.dispatches)
        return (struct waiting){ thread->waiting.node,
                                 is_blocked ? thread->waiting.wait : wait_type_for_core() };
    return is_blocked ? locate(thread, &now, &syscall, &(uint64_t){ 0 }) : not_waiting;
}

static int32_t wait_with_holder(struct traced_thread *thread)
{
    if (!thread->owner_addr)
        return thread->waiting.wait;
    return wait_table_with_holder(&thread->recording->waits, thread->waiting.wait,
                                  lock_owner_find(thread->locks, thread));
}

/* A thread that has been woken and has no core yet keeps its wait, which will give that time back.
 */
static void follow_holder(struct traced_thread *thread)
{
    int32_t held_wait = wait_with_holder(thread);
    if (held_wait != thread->held_wait &&
        task_read_syscall(&thread->task, &(struct syscall_state){ 0 }) == TASK_BLOCKED)
        thread->held_wait = held_wait;
}

static bool starts_process(int64_t call)
{
#ifdef SYS_vfork
    if (call == SYS_vfork)
        return true;
#endif
    return call == SYS_clone || call == SYS_clone3;
}

static void look_for_wait(struct traced_thread *thread, int64_t elapsed_ns)
{
    struct syscall_state syscall;
    enum task_state state = task_read_syscall(&thread->task, &syscall);
    thread->is_gone = state == TASK_GONE;
    thread->awaits_vfork = state == TASK_BLOCKED && starts_process(syscall.call);
    if (state != TASK_BLOCKED)
        return;
    thread->waiting = locate(thread, &thread->last, &syscall, &thread->owner_addr);
    thread->held_wait = wait_with_holder(thread);
    wait_entry(thread)->likely_ns += half_interval_ns(elapsed_ns);
    wait_entry(thread)->samples++;
}

/* Threads name themselves early and seldom, so look ever less often. */
static void refresh_name(struct traced_thread *thread, bool is_forced)
{
    if (!is_forced && thread->polled_ns < thread->name_due_ns)
        return;
    const char *name = task_name(&thread->task);
    thread->name = name ? name : thread->name;
    thread->name_due_ns = thread->polled_ns + MIN(thread->polled_ns - thread->start_ns, NS_PER_S);
}

/* Returns the time since the last poll if the thread has run in it, and otherwise 0. */
static int64_t advance(struct traced_thread *thread)
{
    struct schedstat now;
    if (!task_read_schedstat(&thread->task, &now)) {
        thread->is_gone = true;
        return 0;
    }
    int64_t now_ns = clock_now_ns(), elapsed_ns = MAX(now_ns - thread->polled_ns, 1);
    thread->polled_ns = now_ns;
    bool was_waiting = thread->waiting.node != NO_NODE;
    if (memcmp(&now, &thread->last, sizeof now) == 0) {
        if (was_waiting)
            wait_entry(thread)->certain_ns += elapsed_ns;
        return 0;
    }
    int64_t runnable_ns = now.runnable_ns - thread->last.runnable_ns;
    int64_t awake_ns = runnable_ns + now.cpu_ns - thread->last.cpu_ns;
    thread->unplaced_runnable_ns += runnable_ns;
    if (was_waiting)
        leave_wait(thread, &now, elapsed_ns, awake_ns);
    thread->waiting_since_ns = now_ns - (was_waiting ? 0 : MAX(elapsed_ns - awake_ns, 0));
    thread->last = now;
    return elapsed_ns;
}

/* A zombie's accounts are final, and can be read until its parent has waited for it. */
static void poll_ended(struct traced_thread *thread)
{
    thread->is_gone = task_is_gone(&thread->task);
    thread->gone_ns = clock_now_ns();
    struct schedstat now;
    if (!thread->is_exiting || !task_read_schedstat(&thread->task, &now))
        return;
    thread->exit_cpu_ns = MAX(now.cpu_ns - thread->last.cpu_ns, 0);
    thread->exit_read_ns = thread->gone_ns;
    thread->has_final_schedstat = thread->is_gone;
}

static void end_burst(struct traced_thread *thread)
{
    burst_end(&thread->cpu.burst, thread->last.cpu_ns, thread->last.dispatches,
              &thread->cpu.phases);
}

void thread_poll(struct traced_thread *thread)
{
    if (thread->has_ended)
        poll_ended(thread);
    int64_t elapsed_ns = thread->has_ended ? 0 : advance(thread);
    thread->has_run = elapsed_ns > 0;
    if (!thread->has_run) {
        if (thread->waiting.node != NO_NODE && !thread->has_ended)
            follow_holder(thread);
        return;
    }
    look_for_wait(thread, elapsed_ns);
    thread_drain_ring(thread);
    if (thread->waiting.node != NO_NODE)
        end_burst(thread);
    update_perf_timer(thread);
    refresh_name(thread, false);
}

void thread_catch_up(struct traced_thread *thread)
{
    if (thread->has_ended)
        return;
    advance(thread);
    thread_drain_ring(thread);
    if (thread->task.tid == thread->task.pid)
        thread->ticks_before_hold = process_ticks_of(thread->task.pid);
    refresh_name(thread, true);
}

/* The page is the program's to scribble on, so its figures must lie within what we know. */
static void read_exit_stats(struct traced_thread *thread)
{
    struct thread_page page;
    memcpy(&page, thread->page, sizeof page);
    int64_t end_ns = (int64_t)MIN(page.end_ns, (uint64_t)clock_now_ns());
    thread->polled_ns = MAX(end_ns, thread->start_ns);
    int64_t wall_ns = thread->polled_ns - thread->start_ns;
    thread->last.cpu_ns = (int64_t)MIN(page.cpu_ns, (uint64_t)(thread->base.cpu_ns + wall_ns));
    if (!page.ever_blocked)
        thread->last.runnable_ns =
            thread->base.runnable_ns + wall_ns - (thread->last.cpu_ns - thread->base.cpu_ns);
    g_autofree char *name = g_strndup(page.name, sizeof page.name);
    thread->name = g_intern_string(name);
}

void thread_end(struct traced_thread *thread, bool by_page)
{
    if (thread->has_ended)
        return;
    if (!by_page || thread->page->ever_blocked)
        thread_catch_up(thread);
    if (by_page)
        read_exit_stats(thread);
    thread_drain_ring(thread);
    end_burst(thread);
    thread->has_ended = true;
}

void thread_exit(struct traced_thread *thread, bool is_caller)
{
    if (thread->has_ended)
        return;
    thread_end(thread, false);
    thread->is_exiting = true;
    thread->exit_read_ns = thread->gone_ns = thread->polled_ns;
    /* A recorder that is late finds the process's exit already in these accounts. */
    int64_t own_cpu_ns = is_caller ? (int64_t)MIN(thread->page->cpu_ns, INT64_MAX) : INT64_MAX;
    if (own_cpu_ns > thread->base.cpu_ns && own_cpu_ns < thread->last.cpu_ns) {
        thread->exit_cpu_ns = thread->last.cpu_ns - own_cpu_ns;
        thread->last.cpu_ns = own_cpu_ns;
    }
}

/* The kernel splits a process's CPU time into user and system time by its ticks, and calls all of
 * it user time if there were none. */
static void account_for_setup(struct traced_thread *thread, int64_t cpu_ns)
{
    struct process_ticks now = process_ticks_of(thread->task.pid),
                         before = thread->ticks_before_hold;
    if (now.all_ns == before.all_ns)
        before = (struct process_ticks){ 0 };
    int64_t ticks_ns = now.all_ns - before.all_ns;
    double user_part = ticks_ns > 0 ? (double)(now.user_ns - before.user_ns) / (double)ticks_ns : 1;
    int64_t user_ns = (int64_t)(CLAMP(user_part, 0, 1) * (double)cpu_ns);
    thread->recording->raw.setup_user_ns += user_ns;
    thread->recording->raw.setup_system_ns += cpu_ns - user_ns;
}

int64_t thread_skip(struct traced_thread *thread)
{
    const int64_t large_patch_ns = 2 * NS_PER_MS;
    struct schedstat now;
    if (!task_read_schedstat(&thread->task, &now))
        return 0;
    int64_t skipped_ns = clock_now_ns() - thread->polled_ns;
    thread->start_ns += skipped_ns;
    thread->polled_ns += skipped_ns;
    account_for_setup(thread, now.cpu_ns - thread->last.cpu_ns);
    if (now.cpu_ns - thread->last.cpu_ns > large_patch_ns)
        peak_memory_reset(thread->task.pid);
    thread->cpu.burst.start_ns = thread->signalled_cpu_ns = now.cpu_ns;
    thread->cpu.burst.start_dispatches = now.dispatches;
    thread->base.cpu_ns += now.cpu_ns - thread->last.cpu_ns;
    thread->base.runnable_ns += now.runnable_ns - thread->last.runnable_ns;
    thread->last = now;
    thread->waiting = not_waiting;
    return skipped_ns;
}

void thread_reset(struct traced_thread *thread)
{
    thread_poll(thread);
    thread_drain_ring(thread);
    clear_times(thread);
    thread->base = thread->last;
    thread->start_ns = thread->waiting_since_ns = thread->polled_ns;
    thread->unplaced_runnable_ns = 0;
    thread->sampling_before_ns = thread->page ? thread->page->sampling_ns : 0;
    thread->lost_before = thread->page ? thread->page->lost : 0;
}

static struct cost marker_cost(const struct traced_thread *thread, uint32_t site, int32_t measure,
                               const struct raw_profile *raw)
{
    return (struct cost){
        .thread = (int32_t)raw->threads->len,
        .node = (int32_t)calltree_child(&thread->recording->tree, NO_NODE, site),
        .measure = measure,
        .wait = measure == RAW_BLOCKED ? wait_type_unknown() : PROFILE_NONE,
    };
}

static void flush_exit(const struct traced_thread *thread, struct raw_profile *raw)
{
    struct cost cost = marker_cost(thread, SITE_EXIT, RAW_CPU, raw);
    cost.value = clock_seconds(thread->exit_cpu_ns);
    if (!thread->has_final_schedstat)
        profile_add(raw->unseen_exits,
                    &(struct unseen_exit){ cost.thread, raw->costs->len,
                                           clock_seconds(thread->gone_ns - thread->exit_read_ns) });
    profile_add(raw->costs, &cost);
}

static void divide(const struct traced_thread *thread, int64_t cpu_ns, int64_t runnable_ns,
                   int64_t blocked_ns, struct raw_profile *raw)
{
    if (thread->is_exiting)
        flush_exit(thread, raw);
    cpu_samples_flush(&thread->cpu, cpu_ns, thread->recording->sample_period_ns,
                      marker_cost(thread, SITE_UNSAMPLED, RAW_CPU, raw), raw);
    time_by_stack_divide(&thread->runnable, runnable_ns, runnable_ns / 2,
                         marker_cost(thread, SITE_UNSAMPLED, RAW_RUNNABLE, raw), raw->costs);
    /* Four standard errors of the number of waits seen. */
    struct stack_time waits = time_by_stack_sum(&thread->blocked);
    int64_t slack_ns = (int64_t)(4 * (double)waits.likely_ns / sqrt((double)waits.samples + 1));
    time_by_stack_divide(&thread->blocked, blocked_ns, slack_ns,
                         marker_cost(thread, SITE_UNSAMPLED, RAW_BLOCKED, raw), raw->costs);
}

void thread_flush(const struct traced_thread *thread, struct thread row, struct raw_profile *raw)
{
    /* The accounts lag, so they are clamped only here, at the end. */
    int64_t cpu_ns = MAX(thread->last.cpu_ns - thread->base.cpu_ns, 0);
    int64_t end_ns =
        MIN(thread->polled_ns, thread->end_limit_ns ? thread->end_limit_ns : INT64_MAX);
    int64_t wall_ns = MAX(end_ns - thread->start_ns, cpu_ns);
    int64_t runnable_ns =
        CLAMP(thread->last.runnable_ns - thread->base.runnable_ns, 0, wall_ns - cpu_ns);
    int64_t blocked_ns = wall_ns - cpu_ns - runnable_ns;
    divide(thread, cpu_ns, runnable_ns, blocked_ns, raw);

    row.tid = thread->task.tid;
    row.name = thread->name ? thread->name : row.name;
    row.start_s = clock_seconds(MAX(thread->start_ns - thread->recording->start_ns, 0));
    row.wall_s = clock_seconds(wall_ns + thread->exit_cpu_ns);
    row.cpu_s = clock_seconds(cpu_ns + thread->exit_cpu_ns);
    row.runnable_s = clock_seconds(runnable_ns);
    row.blocked_s = clock_seconds(blocked_ns);
    g_array_append_val(raw->threads, row);
    if (!thread->page)
        return;
    /* No thread can lose more samples than there are microseconds in its life. */
    raw->lost_samples +=
        (int64_t)MIN(thread->page->lost - thread->lost_before, (uint64_t)wall_ns / 1000);
    raw->sampling_ns +=
        (int64_t)MIN(thread->page->sampling_ns - thread->sampling_before_ns, (uint64_t)cpu_ns);
}
