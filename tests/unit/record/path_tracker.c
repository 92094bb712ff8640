/* The critical path of made-up runs, in which every step and every wakeup is known. */
#include "record/collect/critical/path_tracker.h"

#include "record/clock.h"

enum { MAIN, HELPER, THIRD, THREAD_COUNT };
enum { FETCH, COMPACT, SPIN, NODE_COUNT };
enum { CAPACITY = 4096 };

static void start(struct path_tracker *tracker, G_GNUC_UNUSED const void *unused)
{
    path_tracker_init(tracker, CAPACITY);
    for (int i = 0; i < THREAD_COUNT; i++)
        path_tracker_add_thread(tracker, 0, 0);
}

static void stop(struct path_tracker *tracker, G_GNUC_UNUSED const void *unused)
{
    path_tracker_clear(tracker);
}

static struct path_step step_of(uint32_t thread, uint32_t node, int64_t start_ns, int64_t end_ns)
{
    return (struct path_step){ .start_ns = start_ns,
                               .end_ns = end_ns,
                               .weight_ns = end_ns - start_ns,
                               .thread = thread,
                               .node = node,
                               .kind = node == SPIN ? SLICE_SPINNING : SLICE_RUNNING };
}

static void work(struct path_tracker *tracker, uint32_t thread, uint32_t node, int64_t start_ms,
                 int64_t end_ms)
{
    path_tracker_add_step(tracker, step_of(thread, node, start_ms * NS_PER_MS, end_ms * NS_PER_MS),
                          node == SPIN ? WAKER_THREAD : WAKER_OUTSIDE, node != SPIN);
}

static void wake_main(struct path_tracker *tracker, uint32_t waker, enum wakeup_kind kind,
                      int64_t start_ms, int64_t wake_ms)
{
    path_tracker_add_dependency(tracker, (struct dependency){ .waiter = MAIN,
                                                              .waker = waker,
                                                              .kind = kind,
                                                              .start_ns = start_ms * NS_PER_MS,
                                                              .wake_ns = wake_ms * NS_PER_MS });
}

struct sums {
    double by_node_ms[NODE_COUNT], by_thread_ms[THREAD_COUNT], guessed_ms;
};

static struct sums sum_path(struct path_tracker *tracker, int64_t end_ms)
{
    struct sums sums = { 0 };
    path_id path = path_tracker_path_to(tracker, MAIN, end_ms * NS_PER_MS, (struct path_step){ 0 },
                                        WAKER_OUTSIDE);
    for (; path != PATH_EMPTY; path = path_last(&tracker->store, path)->before) {
        const struct path_step *step = path_last(&tracker->store, path);
        double ms = (double)step->weight_ns / NS_PER_MS;
        *(step->kind == STEP_ELAPSED ? &sums.by_thread_ms[step->thread]
                                     : &sums.by_node_ms[step->node]) += ms;
        sums.guessed_ms += step->kind == STEP_ELAPSED && step->is_guessed ? ms : 0;
    }
    return sums;
}

#define assert_ms(actual, expected) g_assert_cmpfloat_with_epsilon(actual, expected, 0.001)

/* The main thread fetches for 990 ms and then waits for 10, while the helper compacts throughout.
 */
static struct sums wait_briefly(struct path_tracker *tracker, enum wakeup_kind kind)
{
    work(tracker, MAIN, FETCH, 0, 990);
    work(tracker, HELPER, COMPACT, 0, 1000);
    wake_main(tracker, HELPER, kind, 990, 1000);
    return sum_path(tracker, 1000);
}

static void test_join_takes_the_whole_past(struct path_tracker *tracker,
                                           G_GNUC_UNUSED const void *unused)
{
    struct sums sums = wait_briefly(tracker, WAKEUP_JOIN);
    assert_ms(sums.by_node_ms[COMPACT], 1000);
    assert_ms(sums.by_thread_ms[MAIN], 0);
}

static void test_only_the_wait_is_borrowed(struct path_tracker *tracker, const void *kind)
{
    struct sums sums = wait_briefly(tracker, GPOINTER_TO_INT(kind));
    assert_ms(sums.by_node_ms[FETCH], 990);
    assert_ms(sums.by_node_ms[COMPACT], 10);
    assert_ms(sums.by_thread_ms[HELPER], 10);
}

static void test_timeouts_count_as_waiting(struct path_tracker *tracker,
                                           G_GNUC_UNUSED const void *unused)
{
    wake_main(tracker, NO_THREAD, WAKEUP_TIMEOUT, 0, 990);
    work(tracker, HELPER, COMPACT, 0, 1000);
    wake_main(tracker, HELPER, WAKEUP_SIGNAL, 990, 1000);
    assert_ms(sum_path(tracker, 1000).by_node_ms[COMPACT], 1000);
}

/* The wakeup is reported after the helper has gone on. */
static void test_late_wakeup(struct path_tracker *tracker, G_GNUC_UNUSED const void *unused)
{
    work(tracker, HELPER, COMPACT, 0, 300);
    wake_main(tracker, HELPER, WAKEUP_SIGNAL, 0, 100);
    struct sums sums = sum_path(tracker, 150);
    assert_ms(sums.by_node_ms[COMPACT], 100);
    assert_ms(sums.by_thread_ms[MAIN], 50);
}

static void test_only_candidate_is_followed(struct path_tracker *tracker,
                                            G_GNUC_UNUSED const void *unused)
{
    work(tracker, MAIN, FETCH, 0, 60);
    work(tracker, HELPER, COMPACT, 0, 99);
    work(tracker, MAIN, SPIN, 60, 100);
    struct sums sums = sum_path(tracker, 100);
    assert_ms(sums.by_node_ms[COMPACT], 99);
    assert_ms(sums.by_node_ms[SPIN] + sums.by_node_ms[FETCH], 0);
    assert_ms(sums.guessed_ms, 40);
}

static void test_one_of_several_is_only_borrowed(struct path_tracker *tracker,
                                                 G_GNUC_UNUSED const void *unused)
{
    work(tracker, MAIN, FETCH, 0, 60);
    work(tracker, HELPER, COMPACT, 0, 99);
    work(tracker, THIRD, COMPACT, 0, 99);
    work(tracker, MAIN, SPIN, 60, 100);
    struct sums sums = sum_path(tracker, 100);
    assert_ms(sums.by_node_ms[FETCH], 60);
    assert_ms(sums.guessed_ms, 40);
}

/* Two threads take turns for a million steps, and one works three times as long as the other. */
static void test_long_run_is_bounded_and_unbiased(struct path_tracker *tracker,
                                                  G_GNUC_UNUSED const void *unused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int64_t now_ns = 0;
    for (int turn = 0; turn < 500000; turn++) {
        uint32_t thread = turn % 2 ? HELPER : MAIN;
        int64_t start_ns = now_ns;
        now_ns += g_rand_int_range(random, 1, thread == MAIN ? 30000 : 10000);
        path_tracker_add_step(tracker,
                              step_of(thread, thread == MAIN ? FETCH : COMPACT, start_ns, now_ns),
                              WAKER_OUTSIDE, true);
        path_tracker_add_dependency(tracker, (struct dependency){ .waiter = !thread,
                                                                  .waker = thread,
                                                                  .kind = WAKEUP_SIGNAL,
                                                                  .start_ns = start_ns,
                                                                  .wake_ns = now_ns });
        g_assert_cmpuint(tracker->store.steps->len, <=, CAPACITY + 4);
    }
    int64_t wall_ms = now_ns / NS_PER_MS;
    struct sums sums = sum_path(tracker, wall_ms);
    /* At least 500 steps of each kind are left, so this is four standard errors. */
    const double tolerance = 0.16;
    g_assert_cmpfloat_with_epsilon(sums.by_node_ms[FETCH] / (double)wall_ms, 0.75, tolerance);
    g_assert_cmpfloat_with_epsilon(sums.by_node_ms[COMPACT] / (double)wall_ms, 0.25, tolerance / 2);
    g_assert_cmpfloat_with_epsilon(sums.by_thread_ms[MAIN] / (double)wall_ms, 0.75, tolerance);
}

/* Whatever the wakeups are, a path covers each moment of the run exactly once. */
static void test_path_covers_the_run(struct path_tracker *tracker, G_GNUC_UNUSED const void *unused)
{
    for (guint32 seed = 1; seed <= 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        path_tracker_reset(tracker, 0);
        for (int64_t now_ms = 1; now_ms < 100; now_ms++) {
            int waiter = g_rand_int_range(random, 0, THREAD_COUNT);
            path_tracker_add_dependency(
                tracker,
                (struct dependency){
                    .waiter = (uint32_t)waiter,
                    .waker = (uint32_t)(waiter + g_rand_int_range(random, 1, THREAD_COUNT)) %
                             THREAD_COUNT,
                    .kind = g_rand_int_range(random, WAKEUP_LOCK, WAKEUP_JOIN + 1),
                    .start_ns = (now_ms - g_rand_int_range(random, 0, 10)) * NS_PER_MS,
                    .wake_ns = now_ms * NS_PER_MS });
        }
        struct sums sums = sum_path(tracker, 100);
        assert_ms(sums.by_thread_ms[MAIN] + sums.by_thread_ms[HELPER] + sums.by_thread_ms[THIRD],
                  100);
    }
}

#define ADD(name, data, test)                                                                      \
    g_test_add("/path-tracker/" name, struct path_tracker, data, start, test, stop)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD("join-takes-the-whole-past", NULL, test_join_takes_the_whole_past);
    ADD("lock-is-only-borrowed", GINT_TO_POINTER(WAKEUP_LOCK), test_only_the_wait_is_borrowed);
    ADD("negligible-wait-is-only-borrowed", GINT_TO_POINTER(WAKEUP_SIGNAL),
        test_only_the_wait_is_borrowed);
    ADD("brief-join-is-only-borrowed", GINT_TO_POINTER(WAKEUP_END), test_only_the_wait_is_borrowed);
    ADD("timeouts-count-as-waiting", NULL, test_timeouts_count_as_waiting);
    ADD("late-wakeup", NULL, test_late_wakeup);
    ADD("only-candidate-is-followed", NULL, test_only_candidate_is_followed);
    ADD("one-of-several-is-only-borrowed", NULL, test_one_of_several_is_only_borrowed);
    ADD("long-run-is-bounded-and-unbiased", NULL, test_long_run_is_bounded_and_unbiased);
    ADD("path-covers-the-run", NULL, test_path_covers_the_run);
    return g_test_run();
}
