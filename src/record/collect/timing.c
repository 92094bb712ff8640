#include "record/collect/timing.h"

#include "record/clock.h"

#include <math.h>

static struct reading {
    uint64_t cycles;
    int64_t ns;
} first_reading;

/* Reads both clocks at nearly one moment. It keeps the best of a few tries, since an interrupt may
 * come between the two. */
static struct reading read_clocks(void)
{
    struct reading best = { 0 };
    for (uint64_t tries = 5, least = UINT64_MAX; tries > 0; tries--) {
        uint64_t before = clock_cycles();
        int64_t ns = clock_now_ns();
        uint64_t spread = clock_cycles() - before;
        if (spread < least)
            best = (struct reading){ before + (least = spread) / 2, ns };
    }
    return best;
}

/* The kernel uses the cycle counter only if it is steady, and the same on all processors. */
enum timing_clock timing_choose_clock(bool may_use_cycles)
{
    g_autofree char *source = NULL;
    g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource", &source,
                        NULL, NULL);
    if (!may_use_cycles || !source ||
        !g_strv_contains((const char *[]){ "tsc\n", "arch_sys_counter\n", NULL }, source))
        return TIMING_BY_KERNEL;
    if (!first_reading.cycles)
        first_reading = read_clocks();
    return TIMING_BY_CYCLES;
}

double timing_tick_s(enum timing_clock clock)
{
    if (clock == TIMING_BY_KERNEL)
        return clock_seconds(1);
    struct reading now = read_clocks();
    return clock_seconds(now.ns - first_reading.ns) / (double)(now.cycles - first_reading.cycles);
}

uint64_t timing_ticks_at(enum timing_clock clock, int64_t ns)
{
    if (clock == TIMING_BY_KERNEL)
        return (uint64_t)ns;
    struct reading now = read_clocks();
    return now.cycles - (uint64_t)(int64_t)(clock_seconds(now.ns - ns) / timing_tick_s(clock));
}

struct timing_scale timing_scale_of(enum timing_clock clock, struct timing_cost cost)
{
    return (struct timing_scale){ timing_tick_s(clock),
                                  (double)cost.inner_parts / TIMING_TICK_PARTS };
}

/* A minimum or maximum cannot be subtracted, so those of a window are only as exact as the
 * buckets. */
void timing_take_off(struct timing_record *record, const struct timing_record *before)
{
    record->sum -= before->sum;
    record->squares -= before->squares;
    record->excess_sum -= before->excess_sum;
    record->excess_squares -= before->excess_squares;
    uint64_t min = UINT64_MAX, max = 0;
    for (uint32_t i = 0; i < TIMING_BUCKETS; i++) {
        record->buckets[i] -= before->buckets[i];
        if (record->buckets[i]) {
            min = MIN(min, timing_bucket_start(i));
            max = timing_bucket_start(i + 1) - 1;
        }
    }
    record->min = MAX(record->min, min);
    record->max = MIN(record->max, max);
}

static double to_seconds(struct timing_scale scale, double ticks)
{
    return MAX(ticks - scale.inner_ticks, 0) * scale.tick_s;
}

static double deviation_ticks(uint64_t sum, unsigned __int128 squares, uint64_t n)
{
    long double mean = (long double)sum / n;
    return sqrt((double)MAX((long double)squares / n - mean * mean, 0));
}

static void append_buckets(const struct timing_record *record, struct timing_scale scale,
                           int32_t number, GArray *buckets)
{
    for (uint32_t i = 0; i < TIMING_BUCKETS; i++) {
        if (record->buckets[i] == 0)
            continue;
        /* A running thread may have added to a bucket, and not yet updated its minimum and
         * maximum. */
        uint64_t low = CLAMP(timing_bucket_start(i), record->min, record->max);
        uint64_t high = CLAMP(timing_bucket_start(i + 1) - 1, record->min, record->max);
        struct bucket bucket = { .timing = number,
                                 .low_s = to_seconds(scale, (double)low),
                                 .high_s = to_seconds(scale, (double)high),
                                 .n = (int64_t)record->buckets[i] };
        g_array_append_val(buckets, bucket);
    }
}

bool timing_describe(const struct timing_record *record, struct timing_scale scale, int32_t number,
                     GArray *buckets, struct timing *timing)
{
    uint64_t n = 0;
    for (uint32_t i = 0; i < TIMING_BUCKETS; i++)
        n += MIN(record->buckets[i], 1ULL << TIMING_TICKS_BITS);
    *timing = (struct timing){ .thread = 0,
                               .function = 0,
                               .n = 0,
                               .mean_s = NAN,
                               .stddev_s = NAN,
                               .min_s = NAN,
                               .max_s = NAN,
                               .self_mean_s = NAN,
                               .self_stddev_s = NAN };
    if (n == 0 || record->min > record->max)
        return true;
    if (n >> TIMING_TICKS_BITS)
        return false;
    append_buckets(record, scale, number, buckets);
    /* A running thread's excess may be a call ahead of its sums. */
    uint64_t self_sum = (uint64_t)MAX((int64_t)(record->sum - record->excess_sum), 0);
    unsigned __int128 self_squares =
        (unsigned __int128)MAX((__int128)(record->squares - record->excess_squares), 0);
    *timing = (struct timing){
        .n = (int64_t)n,
        .mean_s = to_seconds(scale, (double)record->sum / (double)n),
        .stddev_s = deviation_ticks(record->sum, record->squares, n) * scale.tick_s,
        .min_s = to_seconds(scale, (double)record->min),
        .max_s = to_seconds(scale, (double)record->max),
        .self_mean_s = to_seconds(scale, (double)self_sum / (double)n),
        .self_stddev_s = deviation_ticks(self_sum, self_squares, n) * scale.tick_s,
    };
    timing->self_mean_s = MIN(timing->self_mean_s, timing->mean_s);
    return true;
}
