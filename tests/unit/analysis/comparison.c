/* Comparisons whose answers are known: what is matched with what, and what gates make of it. */
#include "analysis/compare/gates.h"
#include "analysis/compare/matching.h"
#include "profile/merge.h"
#include "unit/profile/examples.h"

#define assert_near(a, b) g_assert_cmpfloat_with_epsilon(a, b, 1e-9)

static struct comparison *compare(const struct profile *a, const struct profile *b)
{
    return comparison_new((struct compare_input[]){ { "a", a }, { "b", b } }, 2, SELECTION_ALL,
                          (struct design){ 0 }, NULL);
}

static const struct contrast *first_pair(const struct comparison *comparison)
{
    return PROFILE_ROW(comparison->contrasts, contrast, 0);
}

static const struct change *row(const struct comparison *comparison, enum change_topic topic,
                                const char *name)
{
    const GArray *changes = first_pair(comparison)->changes[topic];
    for (guint i = 0; i < changes->len; i++)
        if (g_str_equal(PROFILE_ROW(changes, change, i)->name, name))
            return PROFILE_ROW(changes, change, i);
    g_error("no row for %s", name);
}

static struct function *function_of(struct profile *profile, const char *name)
{
    int32_t index = example_function(profile, name);
    return PROFILE_ROW(profile->functions, function, index);
}

static void spend(struct profile *profile, const char *name, double seconds, int64_t calls)
{
    example_cpu(profile, 0, name, seconds);
    example_calls(profile, 0, name, calls);
}

static void test_keys(void)
{
    static const char *const cases[][2] = {
        { "f.isra.0", "f" },
        { "f.constprop.12.isra.0", "f" },
        { "f.part.0.lto_priv.3.cold", "f" },
        { "f.cold.1", "f" },
        { "f.llvm.13816215093829476", "f" },
        { "f.__uniq.2891.llvm.77", "f" },
        { "f.localalias", "f" },
        { "ns::f(int) const [clone .isra.0] [clone .cold]", "ns::f(int) const" },
        { "app.cold.Start.run", "app.cold.Start.run" },
        { "app.Text.part", "app.Text.part" },
        { "main.run.func1.2", "main.run.func1.2" },
        { "f.isra.0x", "f.isra.0x" },
        { ".isra.0", ".isra.0" },
        { "", "" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *key = matching_strip_suffixes(cases[i][0]);
        g_assert_cmpstr(key, ==, cases[i][1]);
    }
}

static void test_rebuild(void)
{
    g_autoptr(Profile) a = example_new(), b = example_new();
    PROFILE_ROW(b->modules, module, PROGRAM)->path = profile_text(b, "/elsewhere/prog-2");
    spend(a, "parse.isra.0", 1, 10);
    spend(b, "parse.constprop.0", 0.25, 4);
    spend(b, "parse.constprop.1", 0.25, 7);
    spend(a, "check", 0.1, 100);
    spend(b, "check", 0.04, 100);
    spend(b, "check.part.0", 0.08, 3);
    spend(a, "guard", 0.1, 100);
    spend(b, "guard.part.0", 0.1, 3);
    spend(a, "gone", 0, 5);
    spend(b, "fresh", 0, 6);
    spend(a, "small", 0.1, 9);
    example_cpu(b, 0, "fresh;~small", 0.2);
    function_of(b, "~small")->name = profile_text(b, "small");
    example_cpu(a, 0, "check;_strlen", 2);

    g_autoptr(Comparison) comparison = compare(a, b);
    g_assert_cmpint(first_pair(comparison)->verdict, ==, VERDICT_TOO_FEW_RUNS);
    const GArray *changes = first_pair(comparison)->changes[TOPIC_FUNCTIONS];
    g_assert_cmpuint(changes->len, ==, 7);
    g_assert_cmpstr(PROFILE_ROW(changes, change, 0)->name, ==, "_strlen");
    g_assert_true(isnan(PROFILE_ROW(changes, change, 0)->calls_after));

    const struct change *parse = row(comparison, TOPIC_FUNCTIONS, "parse");
    assert_near(parse->before, 1);
    assert_near(parse->after, 0.5);
    assert_near(parse->calls_after, 11);
    g_assert_false(parse->is_significant);
    g_assert_cmpint(parse->presence, ==, PRESENCE_BOTH);
    assert_near(row(comparison, TOPIC_FUNCTIONS, "check")->after, 0.12);
    assert_near(row(comparison, TOPIC_FUNCTIONS, "check")->calls_after, 100);
    g_assert_true(isnan(row(comparison, TOPIC_FUNCTIONS, "guard")->calls_after));
    g_assert_cmpint(row(comparison, TOPIC_FUNCTIONS, "gone")->presence, ==, PRESENCE_VANISHED);
    assert_near(row(comparison, TOPIC_FUNCTIONS, "gone")->calls_after, 0);
    g_assert_cmpint(row(comparison, TOPIC_FUNCTIONS, "fresh")->presence, ==, PRESENCE_NEW);
    g_assert_cmpint(row(comparison, TOPIC_FUNCTIONS, "small")->presence, ==, PRESENCE_NOW_INLINED);
}

static struct profile *with_namesakes(double first_s, double second_s, double library_s)
{
    struct profile *profile = example_new();
    spend(profile, "first", first_s, 1);
    spend(profile, "second", second_s, 2);
    spend(profile, "copy", 1, 3);
    example_cpu(profile, 0, "_copy", library_s);
    function_of(profile, "second")->file = profile_text(profile, "/src/other.c");
    function_of(profile, "first")->name = profile_text(profile, "init");
    function_of(profile, "second")->name = profile_text(profile, "init");
    function_of(profile, "_copy")->name = profile_text(profile, "copy");
    return profile;
}

static void test_namesakes_stay_apart(void)
{
    g_autoptr(Profile) a = with_namesakes(1, 2, 3), b = with_namesakes(1, 4, 4);
    g_autoptr(Comparison) comparison = compare(a, b);
    g_assert_cmpuint(first_pair(comparison)->changes[TOPIC_FUNCTIONS]->len, ==, 4);
    g_assert_cmpstr(row(comparison, TOPIC_FUNCTIONS, "init")->location.file, ==, "/src/other.c");
    assert_near(row(comparison, TOPIC_FUNCTIONS, "init")->before, 2);
    assert_near(row(comparison, TOPIC_FUNCTIONS, "copy")->before, 3);
}

/* Two functions named init in files named util.c, and a third without a file in a library. */
static struct profile *built_in(const char *folder, double top_s, double net_s)
{
    struct profile *profile = example_new();
    g_autofree char *top = g_strconcat(folder, "/util.c", NULL);
    g_autofree char *net = g_strconcat(folder, "/net/util.c", NULL);
    spend(profile, "top", top_s, 1);
    spend(profile, "net", net_s, 2);
    example_cpu(profile, 0, "_init", 1);
    function_of(profile, "top")->file = profile_text(profile, top);
    function_of(profile, "net")->file = profile_text(profile, net);
    for (guint i = 0; i < profile->functions->len; i++)
        PROFILE_ROW(profile->functions, function, i)->name = profile_text(profile, "init");
    return profile;
}

static void test_namesakes_in_files_of_one_name(void)
{
    g_autoptr(Profile) a = built_in("/old", 1, 2), b = built_in("/home/new", 1, 5);
    g_autoptr(Comparison) comparison = compare(a, b);
    g_assert_cmpuint(first_pair(comparison)->changes[TOPIC_FUNCTIONS]->len, ==, 3);
    g_assert_cmpstr(row(comparison, TOPIC_FUNCTIONS, "init")->location.file, ==,
                    "/home/new/net/util.c");
    assert_near(row(comparison, TOPIC_FUNCTIONS, "init")->before, 2);
}

static struct profile *stripped(const char *build_id, const char *name)
{
    struct profile *profile = example_new();
    PROFILE_ROW(profile->modules, module, PROGRAM)->build_id = profile_text(profile, build_id);
    example_cpu(profile, 0, name, 1);
    function_of(profile, name)->kind = FUNCTION_UNNAMED;
    return profile;
}

static void test_offsets_match_only_in_one_build(void)
{
    g_autoptr(Profile) a = stripped("aa", "prog+0x10"), copy = stripped("aa", "copy+0x10"),
                       rebuilt = stripped("bb", "prog+0x20");
    g_autoptr(Comparison) same = compare(a, copy), other = compare(a, rebuilt);
    assert_near(row(same, TOPIC_FUNCTIONS, "copy+0x10")->after, 1);
    assert_near(row(same, TOPIC_FUNCTIONS, "copy+0x10")->before, 1);
    assert_near(row(other, TOPIC_FUNCTIONS, "[unnamed in the program]")->after, 1);
    assert_near(row(other, TOPIC_FUNCTIONS, "[unnamed in the program]")->before, 1);
}

static void test_absence_without_counts(void)
{
    g_autoptr(Profile) a = example_new(), b = example_new();
    PROFILE_ROW(b->threads, thread, 0)->counted = false;
    spend(a, "glimpsed", 0.008, 5);
    spend(a, "heavy", 1, 5);
    spend(a, "caller", 1, 5);
    example_cpu(b, 0, "caller;other", 1);
    g_autoptr(Comparison) comparison = compare(a, b);
    g_assert_true(isnan(row(comparison, TOPIC_FUNCTIONS, "heavy")->calls_after));
    g_assert_cmpint(row(comparison, TOPIC_FUNCTIONS, "heavy")->presence, ==, PRESENCE_VANISHED);
    g_assert_cmpint(row(comparison, TOPIC_FUNCTIONS, "glimpsed")->presence, ==, PRESENCE_BOTH);
    g_assert_cmpint(row(comparison, TOPIC_FUNCTIONS, "caller")->presence, ==, PRESENCE_BOTH);
}

/* Five runs that differ by up to 2%. */
static struct profile *repeated(const char *waiter, double wait_s)
{
    struct profile *all = profile_new();
    for (int i = -2; i <= 2; i++) {
        g_autoptr(Profile) one = example_new();
        double noise = 1 + i / 100.0;
        PROFILE_ROW(one->runs, run, 0)->wall_s = (1 + wait_s) * noise;
        spend(one, "work", noise, 10);
        example_wait(one, 0, waiter, WAIT_LOCK, wait_s * noise);
        profile_append(all, one);
    }
    return all;
}

static struct gate_result judge(const struct comparison *comparison, enum gate gate, double limit,
                                char *filter)
{
    struct gate_limits limits = { .filters = filter ? (char *[]){ filter, NULL } : NULL };
    for (unsigned each = 0; each < GATE_COUNT; each++)
        limits.growth[each] = each == gate ? limit : NAN;
    g_autoptr(GArray) gate_results = gates_check(comparison, &limits);
    g_assert_cmpuint(gate_results->len, ==, 1);
    return *PROFILE_ROW(gate_results, gate_result, 0);
}

static void test_a_wait_explains(void)
{
    g_autoptr(Profile) a = repeated("put;_lock", 1), b = repeated("put.isra.0;_lock", 2);
    g_autoptr(Comparison) comparison = compare(a, b), reverse = compare(b, a), same = compare(a, a);
    const struct contrast *pair = first_pair(comparison);
    g_assert_cmpint(pair->verdict, ==, VERDICT_SLOWER);
    assert_near(pair->ratio, 1.5);
    /* Each side's deviation is 1.58%, so the error is 1%, and t is 2.306 or, rounded down, 2.365.
     */
    g_assert_cmpfloat_with_epsilon(log(pair->high / pair->ratio), 0.0233, 0.0005);
    g_assert_cmpint(first_pair(reverse)->verdict, ==, VERDICT_FASTER);
    assert_near(first_pair(reverse)->high, 1 / pair->low);
    g_assert_cmpint(first_pair(same)->verdict, ==, VERDICT_NO_DIFFERENCE);

    const struct change *wait = row(comparison, TOPIC_WAITS, "put");
    g_assert_cmpstr(wait->kind, ==, "lock");
    assert_near(wait->after - wait->before, 1);
    g_assert_true(wait->is_significant);
    g_assert_false(row(comparison, TOPIC_FUNCTIONS, "work")->is_significant);
    assert_near(row(comparison, TOPIC_FUNCTIONS, "work")->calls_after, 10);

    g_assert_cmpint(judge(comparison, GATE_TIME, 0.49, NULL).outcome, ==, GATE_FAILED);
    g_assert_cmpint(judge(comparison, GATE_TIME, 0.51, NULL).outcome, ==, GATE_UNDECIDED);
    g_assert_cmpint(judge(comparison, GATE_TIME, 0.54, NULL).outcome, ==, GATE_PASSED);
    g_assert_cmpint(judge(same, GATE_TIME, 0.02, NULL).outcome, ==, GATE_UNDECIDED);
    g_assert_cmpint(judge(same, GATE_TIME, 0.03, NULL).outcome, ==, GATE_PASSED);
    g_assert_cmpint(judge(reverse, GATE_TIME, 0, NULL).outcome, ==, GATE_PASSED);
}

static void test_gate_on_calls(void)
{
    g_autoptr(Profile) a = example_new(), b = example_new();
    spend(a, "hot", 1, 1000);
    spend(b, "hot", 1, 900);
    spend(a, "rare", 0, 100);
    spend(b, "rare", 0, 110);
    spend(b, "helper", 0, 50);
    example_cpu(b, 0, "_strlen", 1);
    g_autoptr(Comparison) comparison = compare(a, b);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 0.09, NULL).outcome, ==, GATE_FAILED);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 0.1, NULL).outcome, ==, GATE_PASSED);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 0, "ho*").outcome, ==, GATE_PASSED);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 9, "helper").outcome, ==, GATE_FAILED);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 0, "_strlen").outcome, ==, GATE_UNDECIDED);
    g_assert_cmpint(judge(comparison, GATE_TIME, 0, NULL).outcome, ==, GATE_UNDECIDED);
}

static void test_unknown_calls_pass_no_gate(void)
{
    g_autoptr(Profile) a = example_new(), b = example_new();
    spend(a, "hot", 1, 1000);
    spend(b, "hot", 1, 1000);
    spend(a, "tiny", 1, 5);
    spend(b, "tiny", 1, 5);
    function_of(b, "tiny")->counted = false;
    g_autoptr(Comparison) comparison = compare(a, b), reverse = compare(b, a);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 0, NULL).undecided_reason, ==,
                    UNDECIDED_HALF_COUNTED);
    g_assert_cmpint(judge(reverse, GATE_CALLS, 0, NULL).outcome, ==, GATE_UNDECIDED);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 0, "hot").outcome, ==, GATE_PASSED);

    int32_t worker = example_thread(b, 0, "worker");
    PROFILE_ROW(b->threads, thread, worker)->counted = false;
    g_autoptr(Comparison) threaded = compare(a, b);
    g_assert_cmpint(judge(threaded, GATE_CALLS, 0, "hot").undecided_reason, ==,
                    UNDECIDED_UNCOUNTED_THREADS);
}

static void test_a_job_without_a_rank_passes_no_gate(void)
{
    g_autoptr(Profile) a = example_new(), b = example_new();
    spend(a, "hot", 1, 1000);
    spend(b, "hot", 1, 1000);
    example_make_rank(b, "job", 0, 2, 0);
    g_autoptr(Comparison) comparison = compare(a, b);
    g_assert_cmpint(judge(comparison, GATE_CALLS, 0, NULL).undecided_reason, ==,
                    UNDECIDED_INCOMPLETE);
}

static void test_a_crash_passes_no_gate(void)
{
    g_autoptr(Profile) a = repeated("put;_lock", 2), b = repeated("put;_lock", 1);
    struct run *last_a = PROFILE_ROW(a->runs, run, 4), *run = PROFILE_ROW(b->runs, run, 2);
    g_autoptr(Comparison) comparison = compare(a, b), reverse = compare(b, a);
    /* These profiles have no heap, so its gates could not pass anyway. */
    for (enum gate gate = GATE_TIME; gate <= GATE_CALLS; gate++) {
        last_a->exit_status = 0;
        run->exit_status = 139;
        struct gate_result result = judge(comparison, gate, 0.05, NULL);
        g_assert_cmpint(result.outcome, ==, GATE_UNDECIDED);
        g_assert_cmpint(result.undecided_reason, ==, UNDECIDED_ENDING);
        last_a->exit_status = run->exit_status = 1;
        g_assert_cmpint(judge(comparison, gate, 0.05, NULL).outcome, ==, GATE_PASSED);
        run->ending = "unfinished";
        g_assert_cmpint(judge(comparison, gate, 0.05, NULL).outcome, ==, GATE_UNDECIDED);
        run->ending = "exit";
    }
    last_a->exit_status = 139;
    g_assert_cmpint(judge(reverse, GATE_TIME, 0.05, NULL).outcome, ==, GATE_FAILED);
}

static double sum_of(const GArray *changes, bool after)
{
    double sum = 0;
    for (guint i = 0; i < changes->len; i++)
        sum += after ? PROFILE_ROW(changes, change, i)->after
                     : PROFILE_ROW(changes, change, i)->before;
    return sum;
}

static void test_rows_add_up(void)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(Profile) a = example_random(seed), b = example_random(seed + 1);
        g_autoptr(Comparison) comparison = compare(a, b);
        const struct contrast *pair = first_pair(comparison);
        assert_near(sum_of(pair->changes[TOPIC_FUNCTIONS], false), pair->before->spent);
        assert_near(sum_of(pair->changes[TOPIC_FUNCTIONS], true), pair->after->spent);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/comparison/keys", test_keys);
    g_test_add_func("/comparison/rebuild", test_rebuild);
    g_test_add_func("/comparison/namesakes-stay-apart", test_namesakes_stay_apart);
    g_test_add_func("/comparison/offsets-match-only-in-one-build",
                    test_offsets_match_only_in_one_build);
    g_test_add_func("/comparison/absence-without-counts", test_absence_without_counts);
    g_test_add_func("/comparison/a-wait-explains", test_a_wait_explains);
    g_test_add_func("/comparison/namesakes-in-files-of-one-name",
                    test_namesakes_in_files_of_one_name);
    g_test_add_func("/comparison/gate-on-calls", test_gate_on_calls);
    g_test_add_func("/comparison/unknown-calls-pass-no-gate", test_unknown_calls_pass_no_gate);
    g_test_add_func("/comparison/a-job-without-a-rank-passes-no-gate",
                    test_a_job_without_a_rank_passes_no_gate);
    g_test_add_func("/comparison/a-crash-passes-no-gate", test_a_crash_passes_no_gate);
    g_test_add_func("/comparison/rows-add-up", test_rows_add_up);
    return g_test_run();
}
