#include "record/collect/cpu/tick_bias.h"

#include <glib.h>
#include <math.h>

/* By chance, Kuiper's statistic exceeds critical_value / sqrt(n) about once in a hundred times. */
static const double critical_value = 2.0;

void burst_add_tick(struct burst *burst, int64_t clock_ns, int64_t preemptions, bool in_kernel)
{
    if (burst->tick_count < MAX_TICKS_PER_BURST)
        burst->ticks_ns[burst->tick_count] = clock_ns;
    burst->tick_count++;
    burst->kernel_ticks += in_kernel;
    burst->preemptions = preemptions;
}

void burst_end(struct burst *burst, int64_t clock_ns, int64_t dispatches,
               struct tick_phases *phases)
{
    /* The recorder misses short waits, so this may really be several bursts. They are assumed to be
     * equally long. If that or their number is wrong, evenly spread ticks still look even. */
    double bursts = fmax((double)(dispatches - burst->start_dispatches) -
                             ((double)burst->preemptions - (double)burst->start_preemptions),
                         1);
    double length_ns = fmax((double)(clock_ns - burst->start_ns), 1);
    if (burst->tick_count > MAX_TICKS_PER_BURST) {
        phases->in_long_bursts += burst->tick_count;
    } else {
        for (int64_t i = 0; i < burst->tick_count; i++) {
            double phase = ((double)burst->ticks_ns[i] - (double)burst->start_ns) / length_ns;
            phases->bins[(int)(fmod(CLAMP(phase, 0, 1) * bursts, 1) * TICK_PHASE_BINS)]++;
        }
    }
    phases->ticks += burst->tick_count;
    phases->kernel_ticks += burst->kernel_ticks;
    burst->start_ns = clock_ns;
    burst->start_dispatches = dispatches;
    burst->start_preemptions = burst->preemptions;
    burst->tick_count = burst->kernel_ticks = 0;
}

void tick_phases_add(struct tick_phases *sum, const struct tick_phases *phases)
{
    for (int i = 0; i < TICK_PHASE_BINS; i++)
        sum->bins[i] += phases->bins[i];
    sum->in_long_bursts += phases->in_long_bursts;
    sum->ticks += phases->ticks;
    sum->kernel_ticks += phases->kernel_ticks;
}

double tick_phases_bias(const struct tick_phases *phases)
{
    double even = (double)(phases->ticks - phases->in_long_bursts) / TICK_PHASE_BINS;
    double excess = 0, highest = 0, lowest = 0;
    for (int i = 0; i < TICK_PHASE_BINS; i++) {
        excess += phases->bins[i] - even;
        highest = fmax(highest, excess);
        lowest = fmin(lowest, excess);
    }
    /* A tick in the kernel is seen only when its system call returns. That alone shifts its phase,
     * so such ticks are no evidence of bias. */
    double unexplained = highest - lowest - (double)phases->kernel_ticks;
    double placed = even * TICK_PHASE_BINS;
    return unexplained > critical_value * sqrt(placed) ? (highest - lowest) / (double)phases->ticks
                                                       : 0;
}
