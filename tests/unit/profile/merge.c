#include "profile/merge.h"
#include "unit/profile/examples.h"

static const char *name_of(const struct profile *p, int32_t function)
{
    return function == PROFILE_NONE ? "?" : PROFILE_ROW(p->functions, function, function)->name;
}

static void tell_thread(GString *story, const struct profile *p, int32_t index, int32_t first_run)
{
    const struct thread *thread = PROFILE_ROW(p->threads, thread, index);
    const struct process *process = PROFILE_ROW(p->processes, process, thread->process);
    g_string_append_printf(story, "\n%d %s %d: ", process->run - first_run, process->name,
                           thread->tid);
}

/* All that was measured since the profile held only `before`, by names instead of indexes. */
static char *tell(const struct profile *p, const struct profile *before)
{
    GString *story = g_string_new(NULL);
    int32_t first_run = (int32_t)before->runs->len;
    for (unsigned i = before->costs->len; i < p->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(p->costs, cost, i);
        tell_thread(story, p, cost->thread, first_run);
        g_string_append_printf(
            story, "%g %s %d", cost->value, PROFILE_ROW(p->measures, measure, cost->measure)->name,
            cost->wait == PROFILE_NONE ? -1 : (int)PROFILE_ROW(p->waits, wait, cost->wait)->kind);
        for (int32_t at = cost->node; at != PROFILE_NONE;) {
            const struct node *node = PROFILE_ROW(p->nodes, node, at);
            g_string_append_printf(story, " %s:%u", name_of(p, node->function), node->line);
            at = node->parent;
        }
    }
    for (unsigned i = before->counts->len; i < p->counts->len; i++) {
        const struct count *count = PROFILE_ROW(p->counts, count, i);
        tell_thread(story, p, count->thread, first_run);
        g_string_append_printf(story, "%s %g", name_of(p, count->function), (double)count->calls);
    }
    for (unsigned i = before->arcs->len; i < p->arcs->len; i++) {
        const struct arc *arc = PROFILE_ROW(p->arcs, arc, i);
        tell_thread(story, p, arc->thread, first_run);
        g_string_append_printf(story, "%s %s %g", name_of(p, arc->caller), name_of(p, arc->callee),
                               (double)arc->calls);
    }
    for (unsigned i = before->buckets->len; i < p->buckets->len; i++) {
        const struct bucket *bucket = PROFILE_ROW(p->buckets, bucket, i);
        const struct timing *timing = PROFILE_ROW(p->timings, timing, bucket->timing);
        tell_thread(story, p, timing->thread, first_run);
        g_string_append_printf(story, "%s %g %g", name_of(p, timing->function), timing->mean_s,
                               bucket->low_s);
    }
    return g_string_free(story, false);
}

static void test_every_figure_keeps_its_meaning(void)
{
    g_autoptr(Profile) empty = profile_new();
    for (uint32_t seed = 0; seed < 30; seed++) {
        g_autoptr(Profile) before = example_random(seed), merged = example_random(seed);
        struct profile *other = example_random(seed + 1000);
        g_autofree char *first = tell(before, empty), *second = tell(other, empty);
        profile_append(merged, other);
        profile_free(other); /* Its strings must have been copied. */
        g_autofree char *all = tell(merged, empty), *added = tell(merged, before);
        g_assert_cmpstr(added, ==, second);
        g_assert_cmpuint(strlen(all), ==, strlen(first) + strlen(second));
        g_assert_cmpuint(merged->runs->len, ==, 2);
    }
}

static void test_a_repeat_adds_no_descriptions(void)
{
    g_autoptr(Profile) merged = example_in_detail(), other = example_in_detail();
    profile_add(merged->notes,
                &(struct note){ profile_text(merged, "a"), profile_text(merged, "B.") });
    profile_add(other->notes,
                &(struct note){ profile_text(other, "a"), profile_text(other, "B.") });
    profile_append(merged, other);
    unsigned nodes = merged->nodes->len; /* The examples repeat nodes, which no recording does. */
    profile_append(merged, other);
    g_assert_cmpuint(merged->modules->len, ==, other->modules->len);
    g_assert_cmpuint(merged->functions->len, ==, other->functions->len);
    g_assert_cmpuint(merged->nodes->len, ==, nodes);
    g_assert_cmpuint(merged->measures->len, ==, other->measures->len);
    g_assert_cmpuint(merged->notes->len, ==, 1);
}

/* The recorder looks up no source for a function that it refused to count and never sampled. */
static void test_a_function_gains_its_source(void)
{
    g_autoptr(Profile) merged = example_new(), other = example_new();
    example_function(merged, "f");
    example_function(other, "f");
    struct function *function = PROFILE_ROW(merged->functions, function, 0);
    function->file = NULL;
    function->line = 0;
    function->not_counted = profile_text(merged, "it is too short");
    profile_append(merged, other);
    g_assert_cmpuint(merged->functions->len, ==, 1);
    g_assert_cmpstr(function->file, ==, "/src/prog.c");
    g_assert_cmpuint(function->line, ==, 10);
    g_assert_cmpstr(function->not_counted, ==, "it is too short");
}

static void test_namesakes_stay_apart(void)
{
    g_autoptr(Profile) merged = example_new(), other = example_new();
    struct profile *both[] = { merged, other };
    for (int i = 0; i < 2; i++) {
        example_function(both[i], "local");
        example_function(both[i], "~inlined");
        struct function *functions = PROFILE_ROW(both[i]->functions, function, 0);
        functions[0].addr = 0x1000 + i;
        functions[1].addr = PROFILE_NONE;
        functions[1].line = 7 + i;
    }
    profile_append(merged, other);
    g_assert_cmpuint(merged->functions->len, ==, 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/merge/every-figure-keeps-its-meaning", test_every_figure_keeps_its_meaning);
    g_test_add_func("/merge/a-repeat-adds-no-descriptions", test_a_repeat_adds_no_descriptions);
    g_test_add_func("/merge/a-function-gains-its-source", test_a_function_gains_its_source);
    g_test_add_func("/merge/namesakes-stay-apart", test_namesakes_stay_apart);
    return g_test_run();
}
