/* The off-CPU arithmetic, fed with the polls of a simulated thread whose true times are known. */
#include "record/collect/offcpu/offcpu_times.h"

#include "record/clock.h"

#include <math.h>

enum { SHORT_WAIT = 1, LONG_WAIT, WORK, UNSAMPLED, NODE_COUNT };

/* A thread as the kernel and the recorder know it. */
struct simulation {
    struct offcpu_times times;
    struct poll_interval interval; /* From the last poll until now. */
    struct wait_span last_wait;
};

static void block(struct simulation *thread, int64_t ns)
{
    thread->interval.end_ns += ns;
}

/* The kernel adds the wait for a core only when the thread gets one. */
static void dispatch(struct simulation *thread, int64_t runnable_ns)
{
    thread->interval.after.runnable_ns += runnable_ns;
    thread->interval.after.dispatches++;
}

static void run(struct simulation *thread, int64_t ns)
{
    thread->interval.end_ns += ns;
    thread->interval.after.cpu_ns += ns;
}

/* wait_node is where the thread is blocked, or 0 if it is running. */
static void poll_thread(struct simulation *thread, uint32_t wait_node)
{
    struct poll_interval *interval = &thread->interval;
    struct wait_span ended = offcpu_times_advance(&thread->times, interval);
    if (ended.end_ns > ended.start_ns)
        thread->last_wait = ended;
    if (wait_node && interval_has_run(interval))
        offcpu_times_begin_wait(&thread->times, wait_node, 0);
    interval->start_ns = interval->end_ns;
    interval->before = interval->after;
}

struct result {
    double blocked_ms[NODE_COUNT], runnable_ms[NODE_COUNT];
};

/* Also checks that the costs add up to the kernel's totals. */
static struct result finish(struct simulation *thread, int64_t start_ns, struct schedstat base)
{
    struct thread_totals totals =
        interval_totals(&(struct poll_interval){ .start_ns = start_ns,
                                                 .end_ns = thread->interval.end_ns,
                                                 .before = base,
                                                 .after = thread->interval.after });
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(struct cost));
    offcpu_times_flush_blocked(&thread->times, totals.blocked_ns,
                               (struct cost){ .node = UNSAMPLED }, costs);
    offcpu_times_flush_runnable(&thread->times, totals.runnable_ns,
                                (struct cost){ .node = UNSAMPLED, .measure = 1 }, costs);
    offcpu_times_reset(&thread->times, 0);

    struct result result = { 0 };
    double sums_s[2] = { 0 };
    for (guint i = 0; i < costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(costs, cost, i);
        (cost->measure ? result.runnable_ms : result.blocked_ms)[cost->node] += 1e3 * cost->value;
        sums_s[cost->measure] += cost->value;
    }
    g_assert_cmpfloat_with_epsilon(sums_s[0], clock_seconds(totals.blocked_ns), 1e-8);
    g_assert_cmpfloat_with_epsilon(sums_s[1], clock_seconds(totals.runnable_ns), 1e-8);
    return result;
}

static void wait_for_polls(struct simulation *thread, int count)
{
    for (int i = 0; i < count; i++) {
        block(thread, 4 * NS_PER_MS);
        poll_thread(thread, LONG_WAIT);
    }
}

static void test_one_long_wait(void)
{
    struct simulation thread = { 0 };
    run(&thread, 1 * NS_PER_MS);
    wait_for_polls(&thread, 25);
    block(&thread, 1 * NS_PER_MS);
    dispatch(&thread, 0);
    run(&thread, 3 * NS_PER_MS);
    poll_thread(&thread, 0);
    g_assert_cmpint(thread.last_wait.start_ns, ==, 1 * NS_PER_MS);
    g_assert_cmpint(thread.last_wait.end_ns, ==, 102 * NS_PER_MS);
    g_assert_cmpfloat_with_epsilon(
        finish(&thread, 0, (struct schedstat){ 0 }).blocked_ms[LONG_WAIT], 101, 1e-6);
}

/* The thread is woken after 20 ms, and then seems blocked for 40 ms more until it gets a core. */
static void test_run_queue_is_taken_back(void)
{
    struct simulation thread = { 0 };
    run(&thread, 1 * NS_PER_MS);
    wait_for_polls(&thread, 15);
    dispatch(&thread, 40 * NS_PER_MS);
    run(&thread, 4 * NS_PER_MS);
    poll_thread(&thread, 0);
    g_assert_cmpint(thread.last_wait.end_ns, ==, 21 * NS_PER_MS);
    struct result result = finish(&thread, 0, (struct schedstat){ 0 });
    g_assert_cmpfloat_with_epsilon(result.blocked_ms[LONG_WAIT], 20, 1e-6);
    g_assert_cmpfloat_with_epsilon(result.runnable_ms[LONG_WAIT], 40, 1e-6);
}

static void test_preemption_goes_to_the_next_sample(void)
{
    struct simulation thread = { 0 };
    run(&thread, 4 * NS_PER_MS);
    block(&thread, 12 * NS_PER_MS);
    dispatch(&thread, 12 * NS_PER_MS);
    poll_thread(&thread, 0);
    offcpu_times_note_sample(&thread.times, WORK);
    struct result result = finish(&thread, 0, (struct schedstat){ 0 });
    g_assert_cmpfloat_with_epsilon(result.runnable_ms[WORK], 12, 1e-6);
    g_assert_cmpfloat(result.blocked_ms[UNSAMPLED], ==, 0);
}

/* One look at a wait must not be stretched over a minute in which the recorder was stopped. */
static void test_stopped_recorder(void)
{
    struct simulation thread = { 0 };
    block(&thread, 60 * NS_PER_S);
    run(&thread, 1 * NS_PER_MS);
    poll_thread(&thread, SHORT_WAIT);
    struct result result = finish(&thread, 0, (struct schedstat){ 0 });
    g_assert_cmpfloat_with_epsilon(result.blocked_ms[SHORT_WAIT], 250, 1e-6);
    g_assert_cmpfloat_with_epsilon(result.blocked_ms[UNSAMPLED], 59750, 1e-6);
}

static void test_window_opens_during_a_wait(void)
{
    struct simulation thread = { 0 };
    run(&thread, 1 * NS_PER_MS);
    wait_for_polls(&thread, 10);
    struct poll_interval opening = thread.interval;
    offcpu_times_reset(&thread.times, opening.end_ns);
    wait_for_polls(&thread, 5);
    g_assert_cmpfloat_with_epsilon(
        finish(&thread, opening.end_ns, opening.after).blocked_ms[LONG_WAIT], 20, 1e-6);
}

static void test_hold_is_in_no_wait(void)
{
    struct simulation thread = { 0 };
    run(&thread, 1 * NS_PER_MS);
    wait_for_polls(&thread, 2);
    block(&thread, NS_PER_S);
    thread.interval.is_held = true;
    poll_thread(&thread, 0);
    g_assert_false(thread.times.is_waiting);
    g_assert_cmpint(time_by_stack_sum(&thread.times.blocked).certain_ns, ==, 4 * NS_PER_MS);
    offcpu_times_reset(&thread.times, 0);
}

/* Spends this long in a state, and is polled whenever a poll falls due meanwhile. */
static void pass_time(struct simulation *thread, uint32_t wait_node, int64_t ns, int64_t *due_ns,
                      GRand *random)
{
    while (ns > 0) {
        int64_t step_ns = MIN(ns, *due_ns - thread->interval.end_ns);
        (wait_node ? block : run)(thread, step_ns);
        ns -= step_ns;
        if (thread->interval.end_ns < *due_ns)
            continue;
        poll_thread(thread, wait_node);
        *due_ns += g_rand_int_range(random, 2 * NS_PER_MS, 6 * NS_PER_MS);
    }
}

/* Waits that are far shorter than the polls' period share a thread with waits that are longer. */
static void test_short_and_long_waits_are_unbiased(void)
{
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct simulation thread = { 0 };
        double true_ms[NODE_COUNT] = { 0 };
        int64_t due_ns = 4 * NS_PER_MS;
        while (thread.interval.end_ns < 20 * NS_PER_S) {
            uint32_t node = g_rand_int_range(random, 0, 100) ? SHORT_WAIT : LONG_WAIT;
            int64_t wait_ns = g_rand_int_range(random, 1, node == SHORT_WAIT ? 400000 : 30000000);
            dispatch(&thread, 0);
            pass_time(&thread, 0, g_rand_int_range(random, 1, 200000), &due_ns, random);
            pass_time(&thread, node, wait_ns, &due_ns, random);
            true_ms[node] += (double)wait_ns / NS_PER_MS;
        }
        struct result result = finish(&thread, 0, (struct schedstat){ 0 });
        /* About 1,000 looks meet the ends of long waits, and each stands for 2 ms. This allows five
         * standard errors of that. */
        double tolerance_ms = 5 * sqrt(1000) * 2;
        g_assert_cmpfloat_with_epsilon(result.blocked_ms[SHORT_WAIT], true_ms[SHORT_WAIT],
                                       tolerance_ms);
        g_assert_cmpfloat_with_epsilon(result.blocked_ms[LONG_WAIT], true_ms[LONG_WAIT],
                                       tolerance_ms);
    }
}

static void test_lagging_sums_fit_the_wall_time(void)
{
    struct thread_totals totals = interval_totals(
        &(struct poll_interval){ .end_ns = 10, .after = { .cpu_ns = 8, .runnable_ns = 5 } });
    g_assert_cmpint(totals.wall_ns, ==, 10);
    g_assert_cmpint(totals.runnable_ns, ==, 2);
    g_assert_cmpint(totals.blocked_ns, ==, 0);
    totals = interval_totals(&(struct poll_interval){ .end_ns = 10, .after.cpu_ns = 12 });
    g_assert_cmpint(totals.wall_ns, ==, 12);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/offcpu/one-long-wait", test_one_long_wait);
    g_test_add_func("/offcpu/run-queue-is-taken-back", test_run_queue_is_taken_back);
    g_test_add_func("/offcpu/preemption-goes-to-the-next-sample",
                    test_preemption_goes_to_the_next_sample);
    g_test_add_func("/offcpu/stopped-recorder", test_stopped_recorder);
    g_test_add_func("/offcpu/window-opens-during-a-wait", test_window_opens_during_a_wait);
    g_test_add_func("/offcpu/hold-is-in-no-wait", test_hold_is_in_no_wait);
    g_test_add_func("/offcpu/short-and-long-waits-are-unbiased",
                    test_short_and_long_waits_are_unbiased);
    g_test_add_func("/offcpu/lagging-sums-fit-the-wall-time", test_lagging_sums_fit_the_wall_time);
    return g_test_run();
}
