#include "runtime/zones/ticks.h"

enum { CALLS_PER_BATCH = 256, BATCHES = 31 };

static uint64_t batch_ticks(bool uses_cycles, void (*function)(void))
{
    uint64_t start = ticks_now(uses_cycles);
    for (int i = 0; i < CALLS_PER_BATCH; i++)
        function();
    return ticks_now(uses_cycles) - start;
}

static void insert_in_order(uint64_t *values, int count, uint64_t value)
{
    for (; count > 0 && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

static uint32_t median_parts(const uint64_t *batches)
{
    return (uint32_t)(batches[BATCHES / 2] * TIMING_TICK_PARTS / CALLS_PER_BATCH);
}

/* Takes the mean of each batch, because a cycle counter may advance in steps longer than a call.
 * Then takes the median of the batches, because an interrupt can spoil one. */
struct timing_cost ticks_calibrate(bool uses_cycles, void (*timed_nothing)(void),
                                   void (*nothing)(void), struct timing_record *record)
{
    uint64_t inner[BATCHES], timed[BATCHES], plain[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        record->sum = 0;
        insert_in_order(timed, i, batch_ticks(uses_cycles, timed_nothing));
        insert_in_order(plain, i, batch_ticks(uses_cycles, nothing));
        insert_in_order(inner, i, record->sum);
    }
    return (struct timing_cost){ median_parts(inner), median_parts(timed) - median_parts(plain) };
}
