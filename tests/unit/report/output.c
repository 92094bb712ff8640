/* What reports and summaries print for profiles built by hand. */
#include "base/reasons.h"
#include "profile/merge.h"
#include "profile/store.h"
#include "report/report.h"
#include "report/summary/summary.h"
#include "report/text/text.h"
#include "report/views/views.h"
#include "support/scratch.h"
#include "unit/profile/examples.h"

#include <fcntl.h>
#include <jansson.h>
#include <pty.h>
#include <signal.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static struct report_request ask(const char *view, const char *format)
{
    return (struct report_request){ view, format, SELECTION_ALL, ARRANGEMENT_DEFAULT, NULL };
}

static char *report(const struct profile *profile, struct report_request request)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(GError) err = NULL;
    report_print(out, profile, &request, &err);
    g_assert_no_error(err);
    fclose(out);
    return text;
}

static char *summary(const struct profile *profile, const char *saved_as)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    summary_print(out, profile, saved_as);
    fclose(out);
    return text;
}

static void assert_matches(const char *text, const char *pattern, bool expected)
{
    if (g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0) != expected)
        g_error("/%s/ should %sbe in:\n%s", pattern, expected ? "" : "not ", text);
}
#define assert_has(text, pattern) assert_matches(text, pattern, true)
#define assert_lacks(text, pattern) assert_matches(text, pattern, false)

static void assert_names(const struct profile *profile, struct report_request request,
                         const char *array, const char *expected)
{
    g_autofree char *text = report(profile, request);
    g_autoptr(json_t) document = json_loads(text, 0, NULL);
    const json_t *rows = json_object_get(document, array);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_string_append_printf(names, "%s%s", i ? " " : "",
                               json_string_value(json_object_get(json_array_get(rows, i), "name")));
    g_assert_cmpstr(names->str, ==, expected);
}

static void test_json_has_the_interface(void)
{
    static const char *const keys[][2] = {
        { "run", "command exit_status wall user system peak_bytes" },
        { "threads", "rank pid tid name process wall cpu runnable blocked" },
        { "processes", "name pid command ending" },
        { "functions", "name module file line group inlined calls child_calls samples self total "
                       "blocked runnable per_call" },
        { "waits", "kind where seconds holder" },
        { "health", "samples lost cut_stacks unsampled overhead not_counted notes modules" },
        { "zones", "" },
        { "gpu", "" },
        { "probes", "" },
        { "values", "" },
    };
    g_autoptr(Profile) profile = example_typical();
    g_autofree char *text = report(profile, ask(NULL, "json"));
    g_autoptr(json_t) document = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = json_object_get(document, keys[i][0]);
        g_assert_nonnull(value);
        g_auto(GStrv) names = g_strsplit(keys[i][1], " ", -1);
        for (char **name = names; *name; name++)
            g_assert_nonnull(
                json_object_get(json_is_array(value) ? json_array_get(value, 0) : value, *name));
    }
    assert_has(text, "\"command\": \\[\"./prog\", \"two words\"\\]");
    assert_has(text, "\"calls\": 100000000,.*\"swap\"");
    assert_has(text, "\"calls\": null,.*\"_memcpy\"");
    assert_has(text, "\"unsampled\": 0.2,");
}

static void test_arrangements(void)
{
    g_autoptr(Profile) profile = example_typical();
    struct report_request flat = ask("flat", "json"), tree = ask("tree", "json");
    flat.arrangement = (struct arrangement){ .sort = "calls", .top = 3 };
    assert_names(profile, flat, "functions", "swap parse sort");
    flat.arrangement = (struct arrangement){ .sort = "name", .filters = (char *[]){ "s*", NULL } };
    assert_names(profile, flat, "functions", "setup sort swap");
    flat.arrangement = (struct arrangement){ .top = 2, .filters = (char *[]){ "libc*", NULL } };
    assert_names(profile, flat, "functions", "_memcpy _clone");
    PROFILE_ROW(profile->functions, function, 1)->group = profile_text(profile, "io");
    flat.arrangement = (struct arrangement){ .group = "io" };
    assert_names(profile, flat, "functions", "parse");

    assert_names(profile, tree, "tree",
                 "main parse _memcpy sort swap _clone work sort [unsampled]");
    tree.arrangement = (struct arrangement){ .top = 3 };
    assert_names(profile, tree, "tree", "main parse _clone");
    tree.arrangement = (struct arrangement){ .filters = (char *[]){ "parse", NULL } };
    assert_names(profile, tree, "tree", "main parse _memcpy");
    tree.arrangement = (struct arrangement){ .sort = "name" };
    tree.selection.metric = MEASURE_BLOCKED;
    assert_names(profile, tree, "tree", "_clone work _lock main parse _read work _lock");
}

static void test_graph(void)
{
    g_autoptr(Profile) profile = example_in_detail(), without_arcs = example_typical();
    struct report_request request = ask("graph", "json");
    request.arrangement = (struct arrangement){ .filters = (char *[]){ "costly", NULL } };
    assert_names(profile, request, "graph", "main costly step _memcpy");
    request.arrangement = (struct arrangement){ .sort = "calls", .top = 1 };
    assert_names(profile, request, "graph", "costly cheap work step");

    g_autofree char *text = report(profile, ask("graph", NULL));
    assert_has(text, "^\n +1.100 s +0.000 s +1 +← main .*\n55.0% +1.100 s +0.000 s +1 +costly .*\n"
                     " +0.900 s +0.900 s +9 +→ step .*\n +0.200 s +0.200 s +- +→ _memcpy .*\n\n");
    assert_has(text, " 0† +→ leaf ");
    assert_has(text, " 20 +→ walk .* recursive$");
    assert_lacks(text, "--arcs|% .* _clone");
    g_autofree char *csv = report(profile, ask("graph", "csv"));
    assert_has(csv, "^step,/home/me/prog,caller,0.45,0.9,0.9,9,false,225,costly,");
    g_autofree char *sampled = report(without_arcs, ask("graph", NULL));
    assert_has(sampled, " 0.300 s +- +→ swap ");
    assert_has(sampled, "'tare run --arcs'");
}

static void test_a_crowded_block_is_summed(void)
{
    g_autoptr(Profile) profile = example_new();
    for (int i = 1; i <= 20; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i);
        example_arc(profile, 0, name, "hub", i);
    }
    g_autofree char *text = report(profile, ask("graph", NULL));
    assert_has(text, " 14 +← f14 .*\n.* 91 +← 13 others\n.* 210 +hub ");
}

static void test_timed_calls(void)
{
    g_autoptr(Profile) profile = example_in_detail(), untimed = example_typical();
    g_autofree char *json = report(profile, ask(NULL, "json"));
    assert_has(json,
               "\"step\".*\"per_call\": {\"n\": 100, \"mean\": 0.011, \"stddev\": 0.00994\\d+, "
               "\"min\": 0.01, \"max\": 0.11, \"p50\": 0.01, \"p99\": 0.01, "
               "\"self_mean\": 0.0055, \"self_stddev\": 0.00497\\d+}");
    assert_has(json, "\"main\".*\"per_call\": null");
    struct report_request slowest = ask(NULL, "json");
    slowest.arrangement = (struct arrangement){ .sort = "per_call", .top = 2 };
    assert_names(profile, slowest, "functions", "step wrap");

    g_autofree char *view = report(profile, ask("timed", NULL)), *brief = summary(profile, NULL);
    const char *const texts[] = { view, brief };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_has(texts[i], " 100 +11.0 ms +9.95 ms +10.0 ms +10.0 ms +10.0 ms +110 ms .* step ");
        assert_has(texts[i], " 2.00 ns~ .* wrap ");
        assert_has(texts[i], "~ Too short to time");
        assert_has(texts[i], "less the 30.0 ns");
        assert_has(texts[i], "^2 calls of wrap were counted but not timed");
    }
    g_autofree char *none = report(untimed, ask("timed", NULL));
    assert_has(none, "^No timed functions.\n'tare run --time GLOB'");
}

static void test_folded_functions(void)
{
    g_autoptr(Profile) profile = example_new();
    example_cpu(profile, 0, "main", 1);
    example_cpu(profile, 0, "main;sum", 2);
    PROFILE_ROW(profile->functions, function, example_function(profile, "main"))->aliases = "";
    PROFILE_ROW(profile->functions, function, example_function(profile, "sum"))->aliases =
        "add(int)\ntotal\033";

    g_autofree char *json = report(profile, ask(NULL, "json"));
    assert_has(json, "\"sum\".*\"aliases\": \\[\"add\\(int\\)\", \"total\\\\u001B\"\\]");
    assert_has(json, "\"main\".*\"aliases\": \\[\\]");
    struct report_request filtered = ask(NULL, "json");
    filtered.arrangement.filters = (char *[]){ "add", NULL };
    assert_names(profile, filtered, "functions", "sum");

    const char *const view_names[] = { NULL, "flat", "tree", "callers", "graph", "lines" };
    for (size_t i = 0; i < G_N_ELEMENTS(view_names); i++) {
        g_autofree char *text =
            view_names[i] ? report(profile, ask(view_names[i], NULL)) : summary(profile, NULL);
        assert_has(text, " sum ‡");
        assert_lacks(text, "main ‡");
        assert_has(text, "sum\\. sum shares its code with add\\(int\\) and total\\\\x1b\\.$");
    }
}

static void test_hostile_names(void)
{
    g_autoptr(Profile) profile = example_new();
    example_cpu(profile, 0, "=cmd|\"x\",\033[2J\xc2\x9b\n", 1);
    g_autofree char *csv = report(profile, ask(NULL, "csv"));
    g_assert_nonnull(strstr(csv, ",\"'=cmd|\"\"x\"\",\\x1b[2J\\x9b\\x0a\","));
    g_autofree char *text = report(profile, ask(NULL, "text"));
    g_autofree char *json = report(profile, ask(NULL, "json"));
    g_autofree char *brief = summary(profile, "\033.tare");
    g_assert_nonnull(strstr(text, "\\x1b[2J\\x9b\\x0a"));
    assert_lacks(json, "[\\x1b\\x9b]");
    assert_lacks(brief, "[\\x1b\\x9b]");
}

static void test_long_names(void)
{
    static const struct {
        const char *name;
        int width;
        const char *expected;
    } cases[] = {
        { "map<int, long>::at(int const&)", 30, "map<int, long>::at(int const&)" },
        { "map<int, long>::at(int const&)", 29, "map<int, long>::at(...)" },
        { "map<int, set<long> >::at(int const&)", 20, "map<...>::at(...)" },
        { "box<int, long>::operator<(box const&)", 25, "box<...>::operator<(...)" },
        { "(anonymous namespace)::f(char const*)", 30, "(anonymous namespace)::f(...)" },
        { "abcdefghijklmnopqrstuvwxyz", 12, "abc...uvwxyz" },
        { "日本語日本語日本語", 12, "日本...本語" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = text_shorten(cases[i].name, cases[i].width);
        g_assert_cmpstr(name, ==, cases[i].expected);
    }
}

static void test_crowded_views_stay_short(void)
{
    g_autoptr(Profile) profile = example_new();
    int32_t node = PROFILE_NONE;
    for (int i = 0; i < 3000; i++) {
        node =
            example_node(profile, node, example_function(profile, i % 2 ? "odd" : "even"), false);
        int32_t thread = example_thread(profile, example_process(profile, 0, "child"), "pool");
        example_cpu(profile, thread, "small", i == 2000 ? 0.01 : 0.00001);
    }
    node = example_node(profile, node, example_function(profile, "leaf"), true);
    example_cost(profile, (struct cost){ 0, node, CPU, PROFILE_NONE, 10, 0 });
    g_autofree char *tree = report(profile, ask("tree", NULL));
    assert_has(tree, "\\[2998 frames\\] leaf");
    assert_has(tree, "^3 of 3,002 paths");
    g_autofree char *threads = report(profile, ask("threads", NULL));
    assert_has(threads, "prog +prog\n.* 2101 .* pool +child$");
    assert_has(threads, "2,961 others");
}

static void test_summary(void)
{
    g_autoptr(Profile) profile = example_typical();
    g_autofree char *text = summary(profile, "prog.tare");
    assert_has(text, "^tare: ./prog 'two words' finished in 5.00 s \\(exit 0\\)$");
    assert_has(text,
               "CPU 4.00 s \\(3.50 user, 0.50 system\\), 0.8 cores busy, 2 threads, peak 212 MB");
    assert_has(text, "1.60 s +40% ± 8 +48% +40 +sort +prog.c:50$");
    assert_has(text, "- +_memcpy +libc, from parse$");
    assert_has(text, "0.30 s\\*.* swap");
    assert_has(text, "4.00 s +for a lock in work +prog.c:92, 2 threads$");
    assert_has(text, "950 samples on CPU, none lost.* about 1%");
    assert_has(text, "^Saved prog.tare. Next: tare show sort, or tare html$");
    assert_lacks(text, "█|\\x1b");
}

static void test_summary_of_a_troubled_run(void)
{
    g_autoptr(Profile) profile = example_typical();
    struct run *run = PROFILE_ROW(profile->runs, run, 0);
    run->ending = profile_text(profile, "signal");
    run->exit_status = 128 + SIGSEGV;
    run->lost_samples = 7;
    run->cut_stacks = 50;
    int32_t child = example_thread(profile, example_process(profile, 0, "child"), "child");
    example_cpu(profile, child, "_0x1234", 1);
    example_cost(profile, (struct cost){ child, 0, RUNNABLE, PROFILE_NONE, 2, 0 });
    int32_t unnamed = example_function(profile, "_0x1234");
    PROFILE_ROW(profile->functions, function, unnamed)->kind = FUNCTION_UNNAMED;
    PROFILE_ROW(profile->modules, module, LIBC)->is_stripped = true;
    PROFILE_ROW(profile->functions, function, 1)->not_counted = "it is too short";
    profile_add(profile->notes, &(struct note){ "tick-bias", "A thread kept step with the tick." });
    g_autofree char *text = summary(profile, "my dir/p.tare");
    assert_has(text, "was killed by SIGSEGV after 5.00 s");
    assert_has(text, "2 processes.*prog 4.00 s, child 1.00 s");
    assert_has(text, "2.50 s for a free core");
    assert_has(text, "7 lost");
    assert_has(text, "50 stacks could not");
    assert_has(text, "libc.so.6 lacks symbols \\(20%");
    assert_has(text, "parse was not counted: it is too short");
    assert_has(text, "kept step with the tick");
    assert_has(text, "tare show sort 'my dir/p.tare'");
}

static void test_summary_with_few_samples(void)
{
    g_autoptr(Profile) profile = example_new();
    example_cpu(profile, 0, "main;f", 0.008);
    example_calls(profile, 0, "f", 1234);
    g_autofree char *text = summary(profile, NULL);
    assert_has(text, "Too little CPU time to rank functions: 2 samples");
    assert_has(text, "1,234 +f ");
    assert_lacks(text, "±|Waiting|Saved");
}

static void test_few_samples_hide_no_cost(void)
{
    g_autoptr(Profile) profile = example_new();
    example_cpu(profile, 0, "main;f", 0.08);
    example_cpu(profile, 0, MARKER_UNSAMPLED, 0.12);
    struct run *run = PROFILE_ROW(profile->runs, run, 0);
    run->wall_s = 1;
    run->recorder_s = 0.6;
    run->held_s = 0.5;
    g_autofree char *text = summary(profile, NULL);
    assert_has(text, "to rank functions");
    assert_has(text, "tare\\s+added");
    assert_has(text, "Processes\\s+waited\\s+500\\s+ms");
    assert_has(text, "No sample saw 60%");
}

static void test_summary_gives_each_reason_once(void)
{
    g_autoptr(Profile) profile = example_typical();
    PROFILE_ROW(profile->functions, function, 1)->not_counted = REASON_NOT_CALLED;
    struct module *module = PROFILE_ROW(profile->modules, module, 0);
    module->not_counted = "it was restored";
    g_autofree char *without_note = summary(profile, NULL);
    assert_has(without_note, "were not counted: it was restored");
    assert_lacks(without_note, "entered by the kernel");

    g_autofree char *note =
        g_strdup_printf(NOTE_CALLS_UNKNOWN "it was restored.", text_base_name(module->path));
    profile_add(profile->notes, &(struct note){ "partly-counted", note });
    g_autofree char *text = summary(profile, NULL);
    assert_has(text, "because it was restored");
    assert_lacks(text, "were not counted");
}

static void test_summary_of_unsampled_time(void)
{
    g_autoptr(Profile) profile = example_new();
    example_cpu(profile, 0, MARKER_UNSAMPLED, 0.8);
    g_autofree char *text = summary(profile, NULL);
    assert_has(text, "800 ms of CPU time gave 0 samples");
    assert_has(text, "No sample saw 100% of the CPU time");
    assert_lacks(text, "Too little");
}

static void test_summary_of_several_runs(void)
{
    g_autoptr(Profile) profile = example_typical();
    g_autofree char *single = summary(profile, NULL);
    assert_has(single, "\\* Counting.*--runs");
    PROFILE_ROW(profile->runs, run, 0)->gives_times = false;
    for (int seconds = 3; seconds <= 5; seconds++) {
        int32_t run = example_run(profile, false, true);
        PROFILE_ROW(profile->runs, run, run)->wall_s = seconds;
        PROFILE_ROW(profile->runs, run, run)->overhead_s = 0.008;
        int32_t thread = example_thread(profile, example_process(profile, run, "prog"), "prog");
        example_cpu(profile, thread, "main;swap", 0.1 * seconds);
        g_autofree char *note = g_strdup_printf("%d%% kept step.", seconds);
        profile_add(profile->notes, &(struct note){ profile_text(profile, "tick-bias"),
                                                    profile_text(profile, note) });
    }
    g_autofree char *text = summary(profile, NULL);
    assert_has(text, "finished in 4.00 s \\(exit 0\\), in the mean of 3 runs");
    assert_has(
        text, "took 3.00, 4.00, 5.00 s \\(deviation 25%\\); one more, to count calls, took 5.00 s");
    assert_has(text, " 0.40 s +100% .* 100,000,000 +swap ");
    assert_has(text, "tare added about 0.2% to the CPU time, in the runs without counting");
    assert_lacks(text, "\\*|kept step.\n.*kept step");
    g_autofree char *threads = report(profile, ask("threads", NULL));
    assert_has(threads, "400 ms of wall time(.|\n)* 400.0 ms .* total per run");
    g_autofree char *json = report(profile, ask(NULL, "json"));
    assert_has(json, "\"wall\": 4.0, \"wall_stddev\": 1.0, \"wall_min\": 3.0, \"wall_max\": 5.0");
    assert_has(json,
               "{\"run\": 1, \"wall\": 3.0,.*\"gives_counts\": false, \"gives_times\": true}");
}

static void test_summary_rows_add_up(void)
{
    g_autoptr(GRegex) row =
        g_regex_new("^ +[0-9.]+ m?s\\*? +([0-9]+)%", G_REGEX_MULTILINE, 0, NULL);
    for (uint32_t seed = 0; seed < 50; seed++) {
        g_autoptr(Profile) profile = example_random(seed);
        example_cpu(profile, 0, "a", 1);
        g_autofree char *text = summary(profile, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        gint64 sum = 0;
        for (g_regex_match(row, text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *percent = g_match_info_fetch(match, 1);
            sum += g_ascii_strtoll(percent, NULL, 10);
        }
        g_assert_cmpint(sum, ==, 100);
    }
}

static char *summary_on_terminal(const struct profile *profile, int columns)
{
    int master, slave;
    g_assert_cmpint(openpty(&master, &slave, NULL, NULL, &(struct winsize){ 24, columns, 0, 0 }),
                    ==, 0);
    FILE *out = fdopen(slave, "w");
    summary_print(out, profile, NULL);
    fclose(out);
    GString *text = g_string_new(NULL);
    char buffer[512];
    for (ssize_t size; (size = read(master, buffer, sizeof buffer)) > 0;)
        g_string_append_len(text, buffer, size);
    close(master);
    return g_string_free(text, false);
}

static void test_summary_on_a_terminal(void)
{
    g_autoptr(Profile) profile = example_typical();
    g_autofree char *name = g_strnfill(300, 'x');
    example_cpu(profile, 0, name, 1);
    g_autofree char *colored = summary_on_terminal(profile, 80);
    assert_has(colored, "\\x1b\\[33m  ████████");
    g_setenv("NO_COLOR", "1", true);
    g_autofree char *plain = summary_on_terminal(profile, 72);
    g_unsetenv("NO_COLOR");
    assert_has(plain, "████████");
    assert_lacks(plain, "\\x1b|^[^\r\n]{73}");
}

static void test_a_metric_in_bytes(void)
{
    g_autoptr(Profile) p = example_new();
    example_cost(p, (struct cost){ 0, example_stack(p, "main;doze"), BLOCKED, PROFILE_NONE, 1, 0 });
    int32_t heap = profile_add(p->measures, &(struct measure){ .name = profile_text(p, "heap"),
                                                               .unit = profile_text(p, "bytes"),
                                                               .label = profile_text(p, "heap") });
    int32_t node = example_stack(p, "main;grow"), other = example_thread(p, 0, "other");
    profile_add(p->costs, &(struct cost){ 0, node, heap, PROFILE_NONE, 1e9, 0 });
    profile_add(p->costs, &(struct cost){ other, node, heap, PROFILE_NONE, 2e9, 0 });
    const char *const view_names[] = { "flat", "processes", "runs" };
    for (size_t i = 0; i < G_N_ELEMENTS(view_names); i++) {
        struct report_request request = ask(view_names[i], "text");
        request.selection.metric = "heap";
        g_autofree char *text = report(p, request);
        assert_has(text, " self .*\n.* 3\\.0+ GB");
        assert_matches(text, "doze", false);
        request.format = "csv";
        g_autofree char *csv = report(p, request);
        assert_has(csv, ",3000000000");
        assert_matches(csv, "doze", i == 0);
    }
}

static void test_a_full_disk_is_noticed(void)
{
    g_autoptr(Profile) profile = example_typical();
    struct report_request request = ask(NULL, "csv");
    g_autoptr(GError) err = NULL;
    FILE *full = fopen("/dev/full", "w");
    g_assert_false(report_print(full, profile, &request, &err));
    g_assert_cmpstr(err->message, ==, "cannot write the report: No space left on device");
    fclose(full);
}

static void print_everything(const struct profile *profile)
{
    g_free(summary(profile, NULL));
    for (const struct view *view = views; view->name; view++) {
        g_free(report(profile, ask(view->name, "text")));
        g_free(report(profile, ask(view->name, "csv")));
    }
    g_autofree char *text = report(profile, ask("tree", "json"));
    g_autoptr(json_t) document = json_loads(text, 0, NULL);
    g_assert_nonnull(document);
}

static void test_whatever_loads_prints(void)
{
    g_autoptr(Profile) empty = profile_new(), profile = example_typical();
    print_everything(empty);
    example_arc(profile, 0, "parse", "sort", 3);
    example_timing(profile, 0, "sort", 3, 0.1);

    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *path = scratch_path(scratch, "x.tare"), *bytes = NULL;
    size_t size;
    g_assert_true(store_save(profile, path, NULL));
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    int file = open(path, O_WRONLY), loads = 0, refusals = 0;
    while (loads + refusals < (g_test_thorough() ? 50000 : 500)) {
        int at = g_rand_int_range(rand, 0, (int)size);
        char byte = (char)g_rand_int(rand);
        if (!bytes[at]) /* Most of a small file is empty. */
            continue;
        g_assert_cmpint(pwrite(file, &byte, 1, at), ==, 1);
        g_autoptr(GError) err = NULL;
        g_autoptr(Profile) damaged = store_load(path, &err);
        g_assert_true(!damaged == !!err);
        if (damaged)
            print_everything(damaged);
        *(damaged ? &loads : &refusals) += 1;
        g_assert_cmpint(pwrite(file, &bytes[at], 1, at), ==, 1);
    }
    close(file);
    g_assert_true(loads > 0 && refusals > 0);
}

/* Rank 1 computes for four times as long as rank 0. */
static struct profile *uneven_job(void)
{
    struct profile *p = example_new();
    example_make_rank(p, "job", 0, 2, 0);
    struct process other = *PROFILE_ROW(p->processes, process, 0);
    other.rank = 1;
    example_cpu(p, 0, "main;solve", 1);
    example_cpu(p, 0, "main;MPI_Wait", 1);
    example_cpu(p, example_thread(p, profile_add(p->processes, &other), "prog"), "main;solve", 4);
    return p;
}

static void test_an_early_snapshot_is_no_imbalance(void)
{
    g_autoptr(Profile) p = uneven_job();
    g_autofree char *whole = summary(p, NULL);
    assert_has(whole, "^Imbalance");
    assert_lacks(whole, "snapshot");
    PROFILE_ROW(p->processes, process, 0)->ending = NULL;
    g_autofree char *cut = summary(p, NULL);
    assert_lacks(cut, "^Imbalance");
    assert_has(cut, "will look like imbalance");
}

static void test_ranks_of_several_runs_add_up(void)
{
    g_autoptr(Profile) p = uneven_job(), again = uneven_job();
    profile_append(p, again);
    g_autofree char *text = report(p, ask("ranks", "text"));
    assert_has(text, "^ +6\\.0+ s +5\\.0+ s +1\\.0+ s .* total$");
}

static void test_remarks_on_ranks(void)
{
    g_autoptr(Profile) p = uneven_job();
    g_autofree char *roomy = report(p, ask("ranks", "text"));
    assert_has(roomy, "Computing, per rank: 2.50 s, from 1.00 s in rank 0 to 4.00 s in rank 1");
    assert_lacks(roomy, "uncertain");
    example_cost(p,
                 (struct cost){ 0, example_stack(p, "main;solve"), RUNNABLE, PROFILE_NONE, 2, 0 });
    g_autofree char *crowded = report(p, ask("mpi", "text"));
    assert_has(crowded, "time in MPI is uncertain");

    struct report_request request = ask("imbalance", "text");
    request.selection.rank = 1;
    g_autofree char *one = report(p, request);
    assert_has(one, "4.00 s of CPU time in 1 thread of rank 1$");
    assert_has(one, "^Imbalance takes two ranks");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("COLUMNS");
    g_unsetenv("NO_COLOR");
    g_unsetenv("TERM");
    g_test_add_func("/report/json-has-the-interface", test_json_has_the_interface);
    g_test_add_func("/report/arrangements", test_arrangements);
    g_test_add_func("/report/graph", test_graph);
    g_test_add_func("/report/a-crowded-block-is-summed", test_a_crowded_block_is_summed);
    g_test_add_func("/report/timed-calls", test_timed_calls);
    g_test_add_func("/report/folded-functions", test_folded_functions);
    g_test_add_func("/report/hostile-names", test_hostile_names);
    g_test_add_func("/report/long-names", test_long_names);
    g_test_add_func("/report/a-metric-in-bytes", test_a_metric_in_bytes);
    g_test_add_func("/report/crowded-views-stay-short", test_crowded_views_stay_short);
    g_test_add_func("/report/a-full-disk-is-noticed", test_a_full_disk_is_noticed);
    g_test_add_func("/report/whatever-loads-prints", test_whatever_loads_prints);
    g_test_add_func("/report/ranks-of-several-runs", test_ranks_of_several_runs_add_up);
    g_test_add_func("/report/remarks-on-ranks", test_remarks_on_ranks);
    g_test_add_func("/summary/early-snapshot", test_an_early_snapshot_is_no_imbalance);
    g_test_add_func("/summary/typical", test_summary);
    g_test_add_func("/summary/troubled-run", test_summary_of_a_troubled_run);
    g_test_add_func("/summary/few-samples", test_summary_with_few_samples);
    g_test_add_func("/summary/few-samples-and-cost", test_few_samples_hide_no_cost);
    g_test_add_func("/summary/each-reason-once", test_summary_gives_each_reason_once);
    g_test_add_func("/summary/unsampled-time", test_summary_of_unsampled_time);
    g_test_add_func("/summary/several-runs", test_summary_of_several_runs);
    g_test_add_func("/summary/rows-add-up", test_summary_rows_add_up);
    g_test_add_func("/summary/on-a-terminal", test_summary_on_a_terminal);
    return g_test_run();
}
