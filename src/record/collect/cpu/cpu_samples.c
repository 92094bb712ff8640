#include "record/collect/cpu/cpu_samples.h"

#include "record/clock.h"

#include <math.h>

/* With fewer ticks, a thread is tested for bias together with all others like it. */
enum { LEAST_TICKS_TO_TEST = 16 };

void cpu_samples_clear(struct cpu_samples *samples)
{
    time_by_stack_clear(&samples->stacks);
    time_by_stack_clear(&samples->counting);
    time_by_stack_clear(&samples->spinning);
    time_by_stack_clear(&samples->system);
    time_by_stack_clear(&samples->faulting);
    *samples = (struct cpu_samples){ .burst = samples->burst };
}

static void add_time(struct time_by_stack *times, uint32_t node, bool is_tick, int64_t cpu_ns)
{
    struct stack_time *entry = time_by_stack_at(times, node, PROFILE_NONE);
    *(is_tick ? &entry->likely_ns : &entry->certain_ns) += cpu_ns;
}

static void add_sample(struct time_by_stack *times, const struct cpu_sample *sample, int64_t count)
{
    add_time(times, sample->node, sample->is_tick, sample->cpu_ns);
    time_by_stack_at(times, sample->node, PROFILE_NONE)->samples += count;
}

/* A processor takes an interrupt after the instruction that it was waiting for. A counter is the
 * first that a function runs, so it draws samples for its own cost, for work of the caller's that
 * is still under way, and for work that the function would have waited for anyway. Nothing tells
 * these apart, so caller and callee get half each, and both halves are marked as uncertain. */
static void share_with_caller(struct cpu_samples *samples, uint32_t caller,
                              struct cpu_sample *sample)
{
    int64_t half_ns = sample->cpu_ns / 2;
    sample->cpu_ns -= half_ns;
    add_time(&samples->stacks, caller, sample->is_tick, half_ns);
    add_time(&samples->counting, caller, sample->is_tick, half_ns);
    add_time(&samples->counting, sample->node, sample->is_tick, sample->cpu_ns);
}

void cpu_samples_add(struct cpu_samples *samples, const struct calltree *tree,
                     struct cpu_sample sample)
{
    int64_t count = MAX((sample.cpu_ns + sample.period_ns / 2) / sample.period_ns, 1);
    samples->variance_ns2 += (double)sample.cpu_ns * (double)sample.cpu_ns / (double)count;
    samples->signals += !sample.is_tick;
    samples->cut_stacks += sample.is_cut ? count : 0;
    uint32_t caller = calltree_parent(tree, sample.node);
    if (sample.is_spinning)
        add_sample(&samples->spinning, &sample, count);
    else if (sample.is_on_counter && !sample.is_in_kernel && caller != NO_NODE &&
             calltree_node_site(tree, caller) >= MARKER_SITE_COUNT)
        share_with_caller(samples, caller, &sample);
    add_sample(&samples->stacks, &sample, count);
    if (sample.is_in_kernel)
        add_sample(&samples->system, &sample, count);
    if (sample.is_in_fault)
        add_sample(&samples->faulting, &sample, count);
}

void cpu_samples_note_tick(struct cpu_samples *samples, const struct cpu_payload *tick)
{
    if (tick->flags & SAMPLE_IS_LATE)
        return;
    samples->ticks_ns += (int64_t)tick->ticks_ns;
    burst_add_tick(&samples->burst, (int64_t)tick->clock_ns, (int64_t)tick->preemptions,
                   tick->flags & SAMPLE_IN_KERNEL);
}

/* Divides seen_ns between perf's samples and the ticks. If the samples fall short of it by more
 * than slack_ns, which is what chance can explain, they are not scaled up. */
static struct stack_time fit(struct stack_time sum, int64_t seen_ns, int64_t slack_ns)
{
    int64_t excess_ns = sum.certain_ns + sum.likely_ns - seen_ns;
    if (excess_ns < -slack_ns || sum.certain_ns + sum.likely_ns == 0)
        return sum;
    /* There are too many ticks, because they are in step with the thread. Perf's samples are
     * unbiased, so the excess comes off the ticks. */
    if (excess_ns > slack_ns && sum.certain_ns > 0)
        sum.likely_ns = MAX(sum.likely_ns - excess_ns, 0);
    double scale = (double)seen_ns / (double)(sum.certain_ns + sum.likely_ns);
    int64_t certain_ns = sum.likely_ns ? (int64_t)((double)sum.certain_ns * scale) : seen_ns;
    return (struct stack_time){ .certain_ns = certain_ns, .likely_ns = seen_ns - certain_ns };
}

/* Records how much of the thread's time may be misplaced. An excess of ticks shows bias, as their
 * phases do. A lack of ticks only leaves time unsampled. */
static void note_bias(const struct cpu_samples *samples, int64_t seen_ns, int64_t by_ticks_ns,
                      int64_t tick_ns, struct raw_profile *raw)
{
    double ticks_ns = (double)samples->ticks_ns, excess_ns = ticks_ns - (double)seen_ns;
    struct tick_sampled sampled = { .thread = (int32_t)raw->rows->threads->len,
                                    .cpu_s = clock_seconds(by_ticks_ns) };
    if (excess_ns > 3 * sqrt(ticks_ns * (double)tick_ns) + (double)tick_ns)
        sampled.bias = excess_ns / ticks_ns;
    struct tick_phases phases = samples->phases;
    phases.ticks += samples->burst.tick_count;
    phases.in_long_bursts += samples->burst.tick_count;
    sampled.is_pooled = phases.ticks < LEAST_TICKS_TO_TEST;
    if (sampled.is_pooled)
        tick_phases_add(&raw->pooled_ticks, &phases);
    else
        sampled.bias = fmax(sampled.bias, tick_phases_bias(&phases));
    if (by_ticks_ns > 0 && (sampled.is_pooled || sampled.bias > 0))
        g_array_append_val(raw->tick_sampled, sampled);
}

void cpu_samples_flush(const struct cpu_samples *samples, int64_t total_ns, int64_t period_ns,
                       struct cost unsampled, struct raw_profile *raw)
{
    struct stack_time sum = time_by_stack_sum(&samples->stacks);
    int64_t seen_ns = MAX(total_ns - samples->late_ns, 0);
    int64_t slack_ns = 2 * period_ns + seen_ns / 25;
    /* Perf's samples come at even steps of CPU time, so their number has no error of its own. */
    double tick_part = (double)sum.likely_ns / fmax((double)(sum.certain_ns + sum.likely_ns), 1);
    double per_sample_ns =
        samples->variance_ns2 / fmax((double)(sum.certain_ns + sum.likely_ns), 1);
    slack_ns += (int64_t)(3 * sqrt(samples->variance_ns2 * fmin(2 * tick_part, 1)) + per_sample_ns);
    struct stack_time given = fit(sum, seen_ns, slack_ns);

    struct time_scale scale = time_scale_to(sum, given);
    time_by_stack_append(&samples->stacks, scale, unsampled, raw->rows->costs);
    unsampled.value = clock_seconds(total_ns - given.certain_ns - given.likely_ns);
    if (unsampled.value > 0)
        g_array_append_val(raw->rows->costs, unsampled);
    if (samples->counting.entries) {
        unsampled.measure = profile_measure(raw->rows, MEASURE_COUNTING);
        time_by_stack_append(&samples->counting, scale, unsampled, raw->rows->costs);
    }
    unsampled.measure = profile_measure(raw->rows, MEASURE_SPINNING);
    time_by_stack_append(&samples->spinning, scale, unsampled, raw->rows->costs);
    if (samples->system.entries) {
        unsampled.measure = profile_measure(raw->rows, MEASURE_SYSTEM);
        time_by_stack_append(&samples->system, scale, unsampled, raw->rows->costs);
    }
    if (samples->faulting.entries) {
        unsampled.measure = profile_measure(raw->rows, MEASURE_FAULTING);
        time_by_stack_append(&samples->faulting, scale, unsampled, raw->rows->costs);
    }

    note_bias(samples, seen_ns, given.likely_ns, period_ns, raw);
    raw->samples += sum.samples;
    raw->cut_stacks += samples->cut_stacks;
    raw->perf_signals += samples->signals;
}
