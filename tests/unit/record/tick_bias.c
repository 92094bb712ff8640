/* Simulated threads, which the recorder sees waiting now and then, under a tick of 4 ms. */
#include "record/collect/cpu/tick_bias.h"

#include <glib.h>

enum { TICK_US = 4000, FRAMES = 400 };

struct rhythm {
    int period_us, jitter_us, burst_us;
    double seen; /* The chance that the recorder sees a wait. */
};

static double bias_of(struct rhythm rhythm, GRand *random)
{
    struct burst burst = { 0 };
    struct tick_phases phases = { 0 };
    int64_t now_us = g_rand_int_range(random, 0, TICK_US), cpu_us = 0;
    for (int frame = 1; frame <= FRAMES; frame++) {
        for (int64_t at_us = TICK_US - now_us % TICK_US; at_us <= rhythm.burst_us; at_us += TICK_US)
            burst_add_tick(&burst, (cpu_us + at_us) * 1000, 0, false);
        cpu_us += rhythm.burst_us;
        now_us += rhythm.period_us + g_rand_int_range(random, 0, rhythm.jitter_us + 1);
        if (frame == FRAMES || g_rand_double(random) < rhythm.seen)
            burst_end(&burst, cpu_us * 1000, frame, &phases);
    }
    return tick_phases_bias(&phases);
}

static void test_a_thread_in_step_is_found(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 100; trial++) {
        g_assert_cmpfloat(bias_of((struct rhythm){ 20000, 0, 4000, 1 }, random), >, 0.95);
        /* Five ticks in each burst leave at most a fifth of it unseen in one piece. */
        g_assert_cmpfloat_with_epsilon(bias_of((struct rhythm){ 40000, 0, 20000, 1 }, random), 0.2,
                                       0.03);
        /* The recorder misses most of these waits. */
        g_assert_cmpfloat(bias_of((struct rhythm){ 4000, 0, 4000, 0.2 }, random), >, 0.45);
    }
}

static void test_a_thread_out_of_step_is_seldom_accused(void)
{
    enum { TRIALS = 1000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int accused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        int burst_us = g_rand_int_range(random, 100, 30000);
        struct rhythm rhythm = { burst_us, 2 * TICK_US, burst_us,
                                 g_rand_double_range(random, 0.1, 1) };
        accused += bias_of(rhythm, random) > 0;
    }
    g_assert_cmpint(accused, <=, TRIALS / 50);
}

/* Such ticks are all seen at the end of their system call. */
static void test_ticks_in_the_kernel_prove_nothing(void)
{
    struct burst burst = { 0 };
    struct tick_phases phases = { 0 };
    for (int64_t frame = 1; frame <= FRAMES; frame++) {
        burst_add_tick(&burst, frame * 1000 - 100, 0, true);
        burst_end(&burst, frame * 1000, frame, &phases);
    }
    g_assert_cmpfloat(tick_phases_bias(&phases), ==, 0);
    phases.kernel_ticks = 0;
    g_assert_cmpfloat(tick_phases_bias(&phases), >, 0.9);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tick-bias/in-step", test_a_thread_in_step_is_found);
    g_test_add_func("/tick-bias/out-of-step", test_a_thread_out_of_step_is_seldom_accused);
    g_test_add_func("/tick-bias/kernel", test_ticks_in_the_kernel_prove_nothing);
    return g_test_run();
}
