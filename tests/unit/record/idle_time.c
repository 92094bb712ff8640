#include "record/collect/gpu/idle_time.h"

#include <math.h>

enum { LAUNCHER = 100, BYSTANDER = 101 };
enum { BUSY_NODE, FIRST_NODE, SECOND_NODE, WAIT_NODE, UNSAMPLED_NODE, NODES };

static const pid_t launchers[] = { LAUNCHER, LAUNCHER };

static void add_sample(struct host_history *history, pid_t tid, int64_t ns, int64_t weight_ns,
                       uint32_t node)
{
    slice_history_add(&history->samples, tid,
                      &(struct time_slice){ ns, ns, weight_ns, .node = node });
}

/* Fills in the launcher's delays on each node, and releases both structures. */
static void divide(struct idle_time *idle, struct host_history *history, double *ns_by_node)
{
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(struct cost));
    idle_time_flush_delays(idle, LAUNCHER, (struct cost){ .node = UNSAMPLED_NODE }, costs);
    for (guint i = 0; i < costs->len; i++)
        ns_by_node[PROFILE_ROW(costs, cost, i)->node] += PROFILE_ROW(costs, cost, i)->value * 1e9;
    idle_time_clear(idle);
    slice_history_clear(&history->samples);
    slice_history_clear(&history->waits);
}

static void test_delay_and_latency(void)
{
    /* The second launch comes in the middle of its gap, and the third before its gap. */
    const struct interval work[] = { { 100, 200, 90, 0, 0 },
                                     { 1230, 1240, 1200, 1, 1 },
                                     { 1245, 1300, 1210, 0, 0 } };
    struct host_history history = { 0 };
    struct idle_time idle = { 0 };
    /* A wait counts for as long as it lies in the delay. */
    slice_history_add(&history.samples, LAUNCHER,
                      &(struct time_slice){ 0, 600, 600, FIRST_NODE, .kind = SLICE_BLOCKED });
    add_sample(&history, BYSTANDER, 700, 600, SECOND_NODE);
    add_sample(&history, LAUNCHER, 1220, 600, SECOND_NODE);
    idle_time_add_gaps(&idle, work, G_N_ELEMENTS(work), launchers, &history);

    g_assert_cmpint(idle.total_ns, ==, 1035);
    g_assert_cmpint(idle_time_around(&idle, 0).delay_after_ns, ==, 1000);
    g_assert_cmpint(idle_time_around(&idle, 0).latency_ns, ==, 5);
    g_assert_cmpint(idle_time_around(&idle, 0).slow_launches, ==, 0);
    g_assert_cmpint(idle_time_around(&idle, 1).latency_ns, ==, 30);
    g_assert_cmpint(idle_time_around(&idle, 1).slow_launches, ==, 1);
    double ns[NODES] = { 0 };
    divide(&idle, &history, ns);
    g_assert_cmpint(llround(ns[FIRST_NODE]), ==, 400);
    g_assert_cmpint(llround(ns[SECOND_NODE]), ==, 0);
    g_assert_cmpint(llround(ns[UNSAMPLED_NODE]), ==, 600);
}

/* In each step the host waits 600 µs for 590 µs of work, and then spends 300 µs in one function and
 * 100 µs in another. There is a sample for every four steps, and the history is thinned often. */
static void test_short_gaps_in_a_long_run(void)
{
    enum { STEPS = 12 * SLICE_HISTORY_CAPACITY };
    const int64_t step_ns = 1000000, period_ns = 4 * step_ns;
    g_autofree struct interval *work = g_new0(struct interval, STEPS + 1);
    for (int64_t i = 0; i <= STEPS; i++)
        work[i] =
            (struct interval){ i * step_ns, i * step_ns + 590000, .launched_ns = i * step_ns };
    struct host_history history = { 0 };
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int64_t i = 0; i < STEPS / 4; i++) {
        int64_t ns = i * period_ns + g_rand_int_range(rand, 0, (gint32)period_ns);
        int64_t phase_ns = ns % step_ns;
        if (phase_ns < 590000 || phase_ns >= 600000)
            add_sample(&history, LAUNCHER, ns, period_ns,
                       phase_ns < 600000   ? BUSY_NODE
                       : phase_ns < 900000 ? FIRST_NODE
                                           : SECOND_NODE);
    }
    for (int64_t i = 0; i < STEPS; i++)
        slice_history_add(&history.waits, LAUNCHER,
                          &(struct time_slice){ i * step_ns, i * step_ns + 600000, 600000,
                                                WAIT_NODE, .kind = SLICE_BLOCKED });
    struct idle_time idle = { 0 };
    idle_time_add_gaps(&idle, work, STEPS + 1, launchers, &history);
    double ns[NODES] = { 0 };
    divide(&idle, &history, ns);
    /* At least 3,000 samples of the smaller function are left, so this is five standard errors. */
    g_assert_cmpfloat_with_epsilon(ns[FIRST_NODE] / STEPS, 300000, 30000);
    g_assert_cmpfloat_with_epsilon(ns[SECOND_NODE] / STEPS, 100000, 10000);
    g_assert_cmpfloat_with_epsilon(ns[WAIT_NODE] / STEPS, 10000, 500);
    g_assert_cmpfloat(ns[BUSY_NODE], ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/idle-time/delay-and-latency", test_delay_and_latency);
    g_test_add_func("/idle-time/short-gaps", test_short_gaps_in_a_long_run);
    return g_test_run();
}
