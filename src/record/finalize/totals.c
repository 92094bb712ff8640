#include "record/finalize/totals.h"

#include <math.h>

/* What each of these adds to the program, as `make bench` measures it. A process's cost is that of
 * loading the runtime and of following a fork or an exec, which no clock of tare's sees. */
static const double count_cost_s = 0.3e-9, arc_lookup_cost_s = 4e-9, signal_cost_s = 3e-6,
                    perf_interrupt_cost_s = 20e-6, thread_cost_s = 20e-6, process_cost_s = 100e-6;

static double threads_cpu_s(const struct ledger *ledger)
{
    double cpu_s = 0;
    for (guint i = 0; i < ledger->threads->len; i++)
        cpu_s += PROFILE_ROW(ledger->threads, thread, i)->cpu_s;
    return cpu_s;
}

static void mark_bias(const struct recording *recording, struct ledger *ledger)
{
    double pooled_bias = tick_places_bias(&ledger->pooled_ticks), biased_s = 0;
    for (guint i = 0; i < ledger->tick_sampled->len; i++) {
        const struct tick_sampled *part = PROFILE_ROW(ledger->tick_sampled, tick_sampled, i);
        struct thread *thread = PROFILE_ROW(ledger->threads, thread, part->thread);
        thread->biased_s = part->cpu_s * fmax(part->bias, part->is_pooled ? pooled_bias : 0);
        biased_s += thread->biased_s;
    }
    double cpu_s = threads_cpu_s(ledger);
    if (biased_s > cpu_s / 20)
        ledger_note(ledger, "tick-bias",
                    "Threads ran in step with the kernel's tick, so up to %.0f%% of the CPU time "
                    "may be on the wrong functions, and the intervals allow for that. %s",
                    100 * biased_s / cpu_s,
                    perf_timer_is_allowed()
                        ? "--rate 2000 samples without this bias."
                        : "tare avoids this where perf is allowed: see `tare doctor`.");
    if (recording->perf && !perf_sees_kernel(recording->perf))
        ledger_note(ledger, "no-kernel-time",
                    "The perf ring may not sample the kernel, so system time is unsampled.");
}

/* The kernel's total has the end of each exit that the recorder missed. Returns what is left of
 * missing_s once they have all that they could have taken. */
static double give_to_exits(struct ledger *ledger, double missing_s)
{
    double longest_s = 0;
    for (guint i = 0; i < ledger->unseen_exits->len; i++)
        longest_s += PROFILE_ROW(ledger->unseen_exits, unseen_exit, i)->longest_s;
    double given_s = fmin(missing_s, longest_s);
    if (!(missing_s > 0) || given_s <= 0)
        return missing_s;
    for (guint i = 0; i < ledger->unseen_exits->len; i++) {
        const struct unseen_exit *unseen = PROFILE_ROW(ledger->unseen_exits, unseen_exit, i);
        struct thread *thread = PROFILE_ROW(ledger->threads, thread, unseen->thread);
        double part_s = given_s * unseen->longest_s / longest_s;
        PROFILE_ROW(ledger->costs, cost, unseen->cost)->value += part_s;
        thread->cpu_s += part_s;
        thread->wall_s += part_s;
    }
    return missing_s - given_s;
}

/* A child that was not followed has its time in the kernel's total too. */
static bool may_lack_processes(const struct recording *recording, const struct ledger *ledger)
{
    for (guint i = 0; i < ledger->notes->len; i++)
        if (g_str_has_prefix(PROFILE_ROW(ledger->notes, note, i)->topic, "lost-"))
            return true;
    for (guint id = 0; id < recording->subjects->len; id++)
        if (((const struct subject *)recording->subjects->pdata[id])->space.layout == 0)
            return true;
    return false;
}

/* The kernel's total is that of the program and the children that were waited for. */
static void match_cpu_time(const struct recording *recording, struct ledger *ledger,
                           const struct run *run)
{
    double kernel_s = run->user_s + run->system_s, missing_s = kernel_s - threads_cpu_s(ledger);
    if (!may_lack_processes(recording, ledger))
        missing_s = give_to_exits(ledger, missing_s);
    /* No thread's account has its very last moments. */
    double slack_s = 0.01 + kernel_s / 50 + 0.0001 * ledger->threads->len;
    if (missing_s < -slack_s)
        ledger_note(ledger, "unreaped",
                    "User and system time leave out %.2f s of CPU time in children that nobody "
                    "waited for. The tables have it.",
                    -missing_s);
    else if (missing_s > slack_s)
        ledger_note(ledger, "unfollowed",
                    "The tables lack %.2f s of the CPU time (%.0f%%), which the kernel counted in "
                    "no thread that tare saw. Shares are of the rest.",
                    missing_s, 100 * missing_s / kernel_s);
}

/* Setting up a process that nobody waited for is not in the kernel's total, so this may be too
 * much.
 */
static void take_off_setup(const struct ledger *ledger, struct run *run)
{
    double setup_s = clock_seconds(ledger->setup_user_ns + ledger->setup_system_ns);
    run->recorder_s = setup_s;
    if (isnan(run->user_s))
        return;
    double own_s = fmax(run->user_s + run->system_s - setup_s, 0);
    run->user_s = CLAMP(run->user_s - clock_seconds(ledger->setup_user_ns), 0, own_s);
    run->system_s = own_s - run->user_s;
}

static void estimate_overhead(const struct recording *recording, const struct ledger *ledger,
                              struct run *run)
{
    double calls = 0, timed_calls = 0, in_runtime_s = 0;
    for (guint i = 0; i < ledger->counts->len; i++)
        calls += (double)PROFILE_ROW(ledger->counts, count, i)->calls;
    for (guint i = 0; i < ledger->timings->len; i++)
        timed_calls += (double)PROFILE_ROW(ledger->timings, timing, i)->n;
    for (guint i = 0; i < ledger->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(ledger->costs, cost, i);
        if (cost->measure == LEDGER_CPU &&
            calltree_node_site(&recording->watchers.tree, (uint32_t)cost->node) == SITE_TARE)
            in_runtime_s += cost->value;
    }
    /* Samples in the runtime measure the same work as these estimates, and also any other. */
    double by_events_s = (double)ledger->looked_up_calls * arc_lookup_cost_s +
                         timed_calls * ledger->clock_cost_s + ledger->marks_cost_s;
    double ticks = threads_cpu_s(ledger) / clock_seconds(clock_tick_ns());
    double processes_s = 0;
    if (recording->layouts.all->len > 1)
        processes_s =
            recording->subjects->len * process_cost_s + ledger->threads->len * thread_cost_s;
    run->count_cost_s = count_cost_s;
    run->overhead_s = calls * count_cost_s + fmax(by_events_s + processes_s, in_runtime_s) +
                      (recording->perf ? 0 : ticks * signal_cost_s) +
                      (double)ledger->perf_signals * perf_interrupt_cost_s +
                      clock_seconds(ledger->sampling_ns);
}

/* The kernel gives only the largest peak among the processes, and not whose it is. It starts from
 * the size of the tare process that forked the program. */
static void find_own_peak(const struct recording *recording, struct run *run)
{
    struct peak_memory largest = { 0 }, unannounced = { .peak_bytes = run->peak_bytes };
    int64_t highest_bytes = 0;
    for (guint id = 0; id < recording->subjects->len; id++) {
        const struct peak_memory *memory =
            &((const struct subject *)recording->subjects->pdata[id])->memory;
        highest_bytes = MAX(highest_bytes, memory->peak_bytes);
        if (memory->peak_bytes == 0)
            unannounced.tare_bytes = MAX(unannounced.tare_bytes, memory->tare_bytes);
        else if (memory->peak_bytes - memory->tare_bytes > largest.peak_bytes - largest.tare_bytes)
            largest = *memory;
    }
    /* The kernel's counters of resident pages are approximate. */
    int64_t explained_bytes = MAX(highest_bytes, recording->own_peak_bytes) * 21 / 20 + (1 << 20);
    if (run->peak_bytes > explained_bytes &&
        unannounced.peak_bytes - unannounced.tare_bytes > largest.peak_bytes - largest.tare_bytes)
        largest = unannounced;
    bool is_known = run->peak_bytes != PROFILE_NONE && largest.peak_bytes > largest.tare_bytes;
    run->peak_bytes = is_known ? largest.peak_bytes - largest.tare_bytes : PROFILE_NONE;
    run->tare_bytes = is_known ? largest.tare_bytes : PROFILE_NONE;
}

void totals_reconcile(const struct recording *recording, struct ledger *ledger, struct run *run)
{
    int64_t outside_ns = recording->first_hold_ns;
    for (guint id = 0; id < recording->subjects->len; id++) {
        const struct subject *subject = recording->subjects->pdata[id];
        const struct subject *program = recording->subjects->pdata[0];
        outside_ns += subject->space.pid == program->space.pid ? subject->exit_hold_ns : 0;
    }
    run->wall_s -= clock_seconds(outside_ns);
    run->held_s = clock_seconds(recording->later_holds_ns);
    take_off_setup(ledger, run);
    match_cpu_time(recording, ledger, run);
    mark_bias(recording, ledger);
    estimate_overhead(recording, ledger, run);
    find_own_peak(recording, run);
}
