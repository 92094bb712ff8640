/* Random profiles, against a naive walk of every stack and against the file's SQL views. */
#include "analysis/calls/callers.h"
#include "analysis/calls/flat.h"
#include "analysis/calls/graph.h"
#include "analysis/calls/lines.h"
#include "analysis/calls/tree.h"
#include "analysis/waits/waits.h"
#include "profile/sql.h"
#include "profile/store.h"
#include "support/scratch.h"
#include "unit/profile/examples.h"

#define assert_near(a, b) g_assert_cmpfloat_with_epsilon(a, b, 1e-9)

enum { ANY = -2, SEEDS = 60 };

struct question {
    int32_t function, caller;
    int64_t line;
};

static int32_t real_frame(const struct scope *scope, int32_t at)
{
    const struct profile *p = scope->profile;
    while (at != PROFILE_NONE && !scope->selection.inlines &&
           *PROFILE_ROW(p->functions, function, PROFILE_ROW(p->nodes, node, at)->function)->name ==
               '~')
        at = PROFILE_ROW(p->nodes, node, at)->parent;
    return at;
}

static bool answers(const struct scope *scope, int32_t at, struct question question)
{
    const GArray *nodes = scope->profile->nodes;
    const struct node *real = PROFILE_ROW(nodes, node, real_frame(scope, at));
    int32_t above = real_frame(scope, real->parent);
    int32_t caller = above == PROFILE_NONE ? above : PROFILE_ROW(nodes, node, above)->function;
    return real->function == question.function &&
           (question.caller == ANY || question.caller == caller) &&
           (question.line == ANY || question.line == PROFILE_ROW(nodes, node, at)->line);
}

/* Returns the self time, for sums. */
static double check(const struct scope *scope, struct aggregate aggregate, struct question question)
{
    const struct profile *p = scope->profile;
    double self = 0, total = 0;
    for (unsigned i = 0; i < p->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(p->costs, cost, i);
        int32_t at = cost->measure == CPU ? cost->node : PROFILE_NONE;
        while (at != PROFILE_NONE && !answers(scope, at, question))
            at = PROFILE_ROW(p->nodes, node, at)->parent;
        self += at == cost->node ? cost->value : 0;
        total += at != PROFILE_NONE ? cost->value : 0;
    }
    assert_near(aggregate.self, self);
    assert_near(aggregate.total, total);
    return self;
}

static void check_lists(const struct scope *scope, double cpu_s)
{
    g_autoptr(GArray) flat = flat_rows(scope), callers = caller_rows(scope),
                      lines = line_rows(scope);
    double sums[3] = { 0 };
    for (unsigned i = 0; i < flat->len; i++) {
        const struct flat_row *row = &g_array_index(flat, struct flat_row, i);
        sums[0] +=
            check(scope, row->aggregate, (struct question){ row->location.function, ANY, ANY });
    }
    for (unsigned i = 0; i < callers->len; i++) {
        const struct caller_row *row = &g_array_index(callers, struct caller_row, i);
        sums[1] += check(scope, row->aggregate,
                         (struct question){ row->location.function, row->caller.function, ANY });
    }
    for (unsigned i = 0; i < lines->len; i++) {
        const struct line_row *row = &g_array_index(lines, struct line_row, i);
        sums[2] += check(scope, row->aggregate,
                         (struct question){ row->location.function, ANY, row->location.line });
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        assert_near(sums[i], cpu_s);
}

static void check_tree(const struct scope *scope, double cpu_s)
{
    g_autoptr(GArray) tree = tree_rows(scope), flat = flat_rows(scope);
    const struct tree_row *rows = (const struct tree_row *)tree->data;
    g_autofree double *self = g_new0(double, scope->profile->functions->len);
    double roots = 0;
    for (unsigned i = 0; i < tree->len; i++) {
        self[rows[i].location.function] += rows[i].aggregate.self;
        roots += rows[i].depth == 0 ? rows[i].aggregate.total : 0;
        for (unsigned j = 0; j < i; j++)
            g_assert_false(rows[i].parent == rows[j].parent &&
                           rows[i].location.function == rows[j].location.function);
    }
    assert_near(roots, cpu_s);
    for (unsigned i = 0; i < flat->len; i++) {
        const struct flat_row *row = &g_array_index(flat, struct flat_row, i);
        assert_near(self[row->location.function], row->aggregate.self);
    }
}

/* In each block the callers divide the function's self time and calls, and the callees its child
 * calls. */
static void check_graph(const struct scope *scope, unsigned max_side)
{
    g_autoptr(GArray) flat = flat_rows(scope), functions = graph_functions(scope);
    g_autoptr(GArray) graph = graph_blocks(scope, functions, max_side);
    g_autoptr(GArray) callers = caller_rows(scope);
    for (unsigned i = 0; i < flat->len; i++) {
        const struct flat_row *function = &g_array_index(flat, struct flat_row, i);
        double self[GRAPH_CALLEE + 1] = { 0 }, calls[GRAPH_CALLEE + 1] = { 0 };
        for (unsigned j = 0; j < graph->len; j++) {
            const struct graph_row *row = &g_array_index(graph, struct graph_row, j);
            if (row->block.function == function->location.function) {
                self[row->relation] += row->aggregate.self;
                calls[row->relation] += fmax(row->calls, 0);
            }
        }
        for (unsigned j = 0; j < callers->len; j++) {
            const struct caller_row *row = &g_array_index(callers, struct caller_row, j);
            if (row->location.function == function->location.function &&
                row->caller.function == PROFILE_NONE && isnan(row->calls))
                self[GRAPH_CALLER] += row->aggregate.self; /* A root has no caller's row. */
        }
        assert_near(self[GRAPH_FUNCTION], function->aggregate.self);
        assert_near(self[GRAPH_CALLER], function->aggregate.self);
        if (function->calls > 0 && !max_side) {
            assert_near(calls[GRAPH_CALLER], function->calls);
            assert_near(calls[GRAPH_CALLEE], function->child_calls);
        }
    }
}

static void test_against_a_naive_walk(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Profile) profile = example_random(seed);
        struct selection selection = SELECTION_ALL;
        selection.inlines = seed % 2;
        g_autoptr(Scope) scope = scope_new(profile, selection, NULL);
        double cpu_s = 0;
        for (unsigned i = 0; i < profile->threads->len; i++)
            cpu_s += PROFILE_ROW(profile->threads, thread, i)->cpu_s;
        check_lists(scope, cpu_s);
        check_tree(scope, cpu_s);
        check_graph(scope, seed % 3);
    }
}

/* The one number that a query gives; NAN for NULL. */
static double ask(sqlite3 *db, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *sql = sqlite3_vmprintf(format, args);
    va_end(args);
    g_autoptr(sqlite3_stmt) query = sql_prepare(db, sql);
    sqlite3_free(sql);
    g_assert_cmpint(sqlite3_step(query), ==, SQLITE_ROW);
    return sqlite3_column_type(query, 0) == SQLITE_NULL ? NAN : sqlite3_column_double(query, 0);
}

static void check_call_times(sqlite3 *db, const char *name, const struct spread *spread)
{
    const char *const columns[] = { "n", "mean", "variance", "min", "max", "self_mean" };
    const double values[] = { spread->n,   spread->mean, spread->stddev * spread->stddev,
                              spread->min, spread->max,  spread->self_mean };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        assert_near(ask(db, "SELECT %s FROM call_times WHERE name = %Q", columns[i], name),
                    values[i]);
    assert_near(ask(db, "SELECT sum(n) FROM call_histograms WHERE name = %Q", name), spread->n);
}

static void check_views(sqlite3 *db, const struct scope *scope)
{
    g_autoptr(GArray) flat = flat_rows(scope), waits = wait_rows(scope);
    for (unsigned i = 0; i < flat->len; i++) {
        const struct flat_row *row = &g_array_index(flat, struct flat_row, i);
        const char *name = location_function(scope->profile, &row->location)->name;
        assert_near(ask(db, "SELECT total(self) FROM flat WHERE name = %Q", name),
                    row->aggregate.self);
        assert_near(ask(db, "SELECT total(total) FROM flat WHERE name = %Q", name),
                    row->aggregate.total);
        double calls = ask(db, "SELECT sum(calls) FROM flat WHERE name = %Q", name);
        g_assert_true(calls == row->calls || (isnan(calls) && isnan(row->calls)));
        if (row->calls > 0)
            assert_near(ask(db, "SELECT total(calls) FROM call_counts WHERE caller = %Q", name),
                        row->child_calls);
        if (row->per_call.n > 0)
            check_call_times(db, name, &row->per_call);
    }
    for (unsigned i = 0; i < waits->len; i++) {
        const struct wait_row *row = &g_array_index(waits, struct wait_row, i);
        assert_near(ask(db, "SELECT seconds FROM wait_times WHERE kind = %Q AND function = %Q",
                        wait_kind_names[row->kind],
                        location_function(scope->profile, &row->location)->name),
                    row->seconds);
    }
    assert_near(ask(db, "SELECT total(value) FROM stacks WHERE measure = 'cpu'"), scope->spent);
    assert_near(ask(db, "SELECT total(cpu) FROM thread_times"), scope->spent);
}

static void test_against_the_sql_views(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *path = scratch_path(scratch, "x.tare");
    for (uint32_t seed = 0; seed < 4; seed++) {
        g_autoptr(Profile) profile = example_random(seed);
        g_autoptr(Scope) scope = scope_new(profile, SELECTION_ALL, NULL);
        g_assert_true(store_save(profile, path, NULL));
        g_autoptr(sqlite3) db = NULL;
        sqlite3_open(path, &db);
        check_views(db, scope);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/properties/against-a-naive-walk", test_against_a_naive_walk);
    g_test_add_func("/properties/against-the-sql-views", test_against_the_sql_views);
    return g_test_run();
}
