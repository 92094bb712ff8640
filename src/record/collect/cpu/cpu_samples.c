#include "record/collect/cpu/cpu_samples.h"

#include "record/clock.h"

#include <math.h>

/* With fewer ticks, a thread is tested for bias together with all others like it. */
enum { LEAST_TICKS_TO_TEST = 16 };

void cpu_samples_clear(struct cpu_samples *samples)
{
    tally_clear(&samples->stacks);
    tally_clear(&samples->counting);
    *samples = (struct cpu_samples){ .burst = samples->burst };
}

static void add_time(struct tally *tally, uint32_t node, bool is_tick, int64_t cpu_ns)
{
    struct tally_entry *entry = tally_at(tally, node, PROFILE_NONE);
    *(is_tick ? &entry->likely_ns : &entry->certain_ns) += cpu_ns;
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
    if (sample.is_on_counter && caller != NO_NODE &&
        calltree_node_site(tree, caller) >= MARKER_SITE_COUNT)
        share_with_caller(samples, caller, &sample);
    add_time(&samples->stacks, sample.node, sample.is_tick, sample.cpu_ns);
    tally_at(&samples->stacks, sample.node, PROFILE_NONE)->samples += count;
}

void cpu_samples_note_tick(struct cpu_samples *samples, const struct sample *tick)
{
    if (tick->flags & SAMPLE_IS_LATE)
        return;
    samples->ticks_ns += (int64_t)tick->ticks_ns;
    burst_add_tick(&samples->burst, (int64_t)tick->clock_ns, (int64_t)tick->preemptions,
                   tick->flags & SAMPLE_IN_KERNEL);
}

/* Chooses how much of seen_ns each kind of sample gets. The slack is three standard errors of their
 * sum, and the time after the last sample. */
static struct tally_entry fit(struct tally_entry sum, int64_t seen_ns, int64_t slack_ns)
{
    int64_t excess_ns = sum.certain_ns + sum.likely_ns - seen_ns;
    if (excess_ns < -slack_ns || sum.certain_ns + sum.likely_ns == 0)
        return sum;
    /* Ticks are in step with the thread, so perf's samples tell how much is left for them. */
    if (excess_ns > slack_ns && sum.certain_ns > 0)
        sum.likely_ns = MAX(sum.likely_ns - excess_ns, 0);
    double scale = (double)seen_ns / (double)(sum.certain_ns + sum.likely_ns);
    int64_t certain_ns = sum.likely_ns ? (int64_t)((double)sum.certain_ns * scale) : seen_ns;
    return (struct tally_entry){ .certain_ns = certain_ns, .likely_ns = seen_ns - certain_ns };
}

/* Too many ticks show bias as well, and too few leave time unsampled. */
static void note_bias(const struct cpu_samples *samples, int64_t seen_ns, int64_t by_ticks_ns,
                      int64_t tick_ns, struct ledger *ledger)
{
    double ticks_ns = (double)samples->ticks_ns, excess_ns = ticks_ns - (double)seen_ns;
    struct tick_sampled sampled = { .thread = (int32_t)ledger->threads->len,
                                    .cpu_s = clock_seconds(by_ticks_ns) };
    if (excess_ns > 3 * sqrt(ticks_ns * (double)tick_ns) + (double)tick_ns)
        sampled.bias = excess_ns / ticks_ns;
    struct tick_places places = samples->places;
    places.ticks += samples->burst.tick_count;
    places.in_long_bursts += samples->burst.tick_count;
    sampled.is_pooled = places.ticks < LEAST_TICKS_TO_TEST;
    if (sampled.is_pooled)
        tick_places_add(&ledger->pooled_ticks, &places);
    else
        sampled.bias = fmax(sampled.bias, tick_places_bias(&places));
    if (by_ticks_ns > 0 && (sampled.is_pooled || sampled.bias > 0))
        g_array_append_val(ledger->tick_sampled, sampled);
}

void cpu_samples_settle(const struct cpu_samples *samples, int64_t total_ns, int64_t period_ns,
                        struct cost unsampled, struct ledger *ledger)
{
    struct tally_entry sum = tally_sum(&samples->stacks);
    int64_t seen_ns = MAX(total_ns - samples->late_ns, 0);
    int64_t slack_ns = 2 * period_ns + seen_ns / 25;
    /* Perf's samples come at even steps of CPU time, so their number has no error of its own. */
    double tick_part = (double)sum.likely_ns / fmax((double)(sum.certain_ns + sum.likely_ns), 1);
    double per_sample_ns =
        samples->variance_ns2 / fmax((double)(sum.certain_ns + sum.likely_ns), 1);
    slack_ns += (int64_t)(3 * sqrt(samples->variance_ns2 * fmin(2 * tick_part, 1)) + per_sample_ns);
    struct tally_entry given = fit(sum, seen_ns, slack_ns);

    struct tally_scale scale = tally_scale_to(sum, given);
    tally_append(&samples->stacks, scale, unsampled, ledger->costs);
    unsampled.value = clock_seconds(total_ns - given.certain_ns - given.likely_ns);
    if (unsampled.value > 0)
        g_array_append_val(ledger->costs, unsampled);
    unsampled.measure = LEDGER_COUNTING;
    tally_append(&samples->counting, scale, unsampled, ledger->costs);

    note_bias(samples, seen_ns, given.likely_ns, period_ns, ledger);
    ledger->samples += sum.samples;
    ledger->cut_stacks += samples->cut_stacks;
    ledger->perf_signals += samples->signals;
}
