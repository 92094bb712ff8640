#include "record/collect/offcpu/offcpu_collector.h"

#include "record/collect/offcpu/current_wait.h"
#include "record/collect/offcpu/lock_owner.h"
#include "record/collect/offcpu/wait_type.h"

static void track_wait(const struct traced_thread *thread, struct wait_span span,
                       struct tracks *tracks, struct timeline *timeline)
{
    const struct offcpu_state *state = offcpu_state_of(thread);
    if (span.end_ns > span.start_ns)
        tracks_add(tracks, timeline,
                   (struct track_key){ state->times.node, (int16_t)state->wait, TRACK_WAITS },
                   tracks_stack_event(span.end_ns - thread->recording->start_ns,
                                      span.end_ns - span.start_ns));
}

void offcpu_track_open_wait(const struct traced_thread *thread, struct tracks *tracks,
                            struct timeline *timeline)
{
    const struct offcpu_times *times = &offcpu_state_of(thread)->times;
    if (times->is_waiting)
        track_wait(thread,
                   (struct wait_span){ .start_ns = times->since_ns, .end_ns = thread->polled_ns },
                   tracks, timeline);
}

struct time_slice offcpu_open_wait(const struct traced_thread *thread)
{
    struct time_slice slice = offcpu_times_open_wait(&offcpu_state_of(thread)->times);
    slice.wait = offcpu_state_of(thread)->wait;
    return slice;
}

static void announce(struct traced_thread *thread, struct time_slice slice, int32_t wait)
{
    slice.wait = wait;
    if (slice.weight_ns > 0)
        COLLECTORS_CALL(on_slice, thread, &slice);
}

static void on_interval(struct traced_thread *thread, const struct poll_interval *interval)
{
    struct wait_span ended = offcpu_times_advance(&offcpu_state_of(thread)->times, interval);
    track_wait(thread, ended, &thread->tracks, &thread->recording->timeline);
    announce(thread, ended.blocked, offcpu_state_of(thread)->wait);
    announce(thread, ended.runnable, wait_type_for_core());
}

static int32_t wait_with_holder(const struct traced_thread *thread)
{
    const struct offcpu_state *state = offcpu_state_of(thread);
    if (!state->owner_addr)
        return state->wait;
    return wait_table_with_holder(&thread->recording->waits, state->wait, lock_owner_find(thread));
}

static void on_blocked(struct traced_thread *thread, const struct syscall_state *syscall)
{
    struct offcpu_state *state = offcpu_state_of(thread);
    struct waiting waiting =
        current_wait_find(thread, &thread->last, syscall, &state->owner_addr, &state->join_addr);
    state->wait = waiting.wait;
    offcpu_times_begin_wait(&state->times, waiting.node, wait_with_holder(thread));
}

static void on_sample(struct traced_thread *thread, const struct stack_sample *sample)
{
    if (sample->kind != SAMPLE_CPU_TIME || sample->node == NO_NODE || sample->is_late)
        return;
    struct time_slice preempted = { .start_ns = sample->time_ns,
                                    .end_ns = sample->time_ns,
                                    .weight_ns = offcpu_times_note_sample(
                                        &offcpu_state_of(thread)->times, sample->node),
                                    .node = sample->node,
                                    .kind = SLICE_RUNNABLE };
    announce(thread, preempted, wait_type_for_core());
    lock_owner_note_sample(thread, sample);
}

/* A join often begins before the thread that it waits for has run. */
static void find_joined_thread(const struct traced_thread *thread)
{
    struct offcpu_state *state = offcpu_state_of(thread);
    int32_t join =
        state->join_addr ? current_wait_for_join(thread, state->join_addr) : PROFILE_NONE;
    if (join == PROFILE_NONE)
        return;
    state->wait = state->times.wait = join;
    state->join_addr = 0;
}

/* A lock may change hands during one wait. A thread that has been woken and has no core yet keeps
 * its last holder, from whom that time will be taken back. */
static void after_poll(struct traced_thread *thread)
{
    struct offcpu_times *times = &offcpu_state_of(thread)->times;
    if (thread->has_run || !times->is_waiting)
        return;
    find_joined_thread(thread);
    int32_t wait = wait_with_holder(thread);
    if (wait != times->wait &&
        task_read_syscall(&thread->task, &(struct syscall_state){ 0 }) == TASK_BLOCKED)
        times->wait = wait;
}

static void reset(struct traced_thread *thread)
{
    offcpu_times_reset(&offcpu_state_of(thread)->times, thread->polled_ns);
}

static void flush(struct traced_thread *thread, G_GNUC_UNUSED struct thread *row,
                  struct raw_profile *raw)
{
    if (!procfs_has_schedstat())
        return;
    const struct offcpu_times *times = &offcpu_state_of(thread)->times;
    struct thread_totals totals = thread_totals(thread);
    struct cost unsampled = thread_marker_cost(thread, SITE_UNSAMPLED, MEASURE_RUNNABLE, raw);
    offcpu_times_flush_runnable(times, totals.runnable_ns, unsampled, raw->rows->costs);
    unsampled.measure = profile_measure(raw->rows, MEASURE_BLOCKED);
    unsampled.wait = wait_type_unknown();
    offcpu_times_flush_blocked(times, totals.blocked_ns, unsampled, raw->rows->costs);
}

static void clear(struct traced_thread *thread)
{
    reset(thread);
    wait_cache_clear(&offcpu_state_of(thread)->cache);
}

const struct collector offcpu_collector = {
    .thread_state_bytes = sizeof(struct offcpu_state),
    .process_state_bytes = sizeof(struct contended_locks),
    .on_interval = on_interval,
    .on_blocked = on_blocked,
    .on_sample = on_sample,
    .after_poll = after_poll,
    .reset = reset,
    .flush = flush,
    .clear = clear,
    .drain_process = lock_owner_forget_quiet,
};
