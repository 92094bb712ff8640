/* A profile's threads as TAU has them: numbered from 0 in each node, with rows that have calls. */
#include "analysis/numbers.h"
#include "analysis/ranks.h"
#include "formats/tau.h"

/* Each thread takes a pass over the call tree. */
enum { MAX_SHEETS = 1024 };

static const char *keep(struct tau_book *book, char *text)
{
    g_autofree char *owned = text;
    /* Either would make a call path of it, or end it early for TAU's own readers. */
    for (char *arrow = text; (arrow = strstr(arrow, " => "));)
        arrow[1] = '-';
    return g_string_chunk_insert_const(book->names, g_strdelimit(owned, "\"", '\''));
}

static void add_rows(struct tau_book *book, const struct scope *scope, GArray *rows)
{
    g_autoptr(GArray) functions = sheet_functions(scope);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    double scale = sheet_is_time(scope) ? 1e6 : 1;
    for (guint i = 0; i < functions->len; i++) {
        const struct flat_row *function = PROFILE_ROW(functions, flat_row, i);
        const char *group = site_function(scope->profile, &function->site)->group;
        struct tau_row row = {
            keep(book, g_strdup(book->function_names->pdata[function->site.function])),
            function->calls >= 1 ? keep(book, sheet_text(group ? group : "TAU_DEFAULT"))
                                 : TAU_CALLS_UNKNOWN,
            round(fmax(function->calls, 1)),
            round(fmax(function->child_calls, 0)),
            function->tally.self * scale,
            function->tally.total * scale,
            function->per_call.self_stddev * scale,
        };
        /* Copies of one function share a name, which TAU allows only once in a thread. */
        if (!g_hash_table_add(by_name, (void *)row.name))
            row.name = keep(book, g_strdup_printf("%s [%d]", row.name, function->site.function));
        profile_add(rows, &row);
    }
}

static void add_sheet(struct tau_book *book, const struct scope *scope, int node, int thread)
{
    struct tau_sheet sheet = { node, thread, g_array_new(false, false, sizeof(struct tau_row)),
                               g_array_new(false, false, sizeof(struct tau_event)) };
    add_rows(book, scope, sheet.rows);
    g_autoptr(GArray) values = value_rows(scope);
    for (guint i = 0; i < values->len; i++) {
        const struct quantity_row *value = PROFILE_ROW(values, quantity_row, i);
        const struct spread *spread = &value->spread;
        if (isfinite(spread->max + spread->min + spread->mean + spread->stddev))
            profile_add(sheet.events, &(struct tau_event){ keep(book, sheet_text(value->name)),
                                                           spread->n, spread->max, spread->min,
                                                           spread->mean, spread->stddev });
    }
    profile_add(book->sheets, &sheet);
}

static int by_node(const void *a, const void *b)
{
    return ((const struct tau_sheet *)a)->node - ((const struct tau_sheet *)b)->node;
}

struct tau_book tau_book_new(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autofree char *metric = g_strdelimit(sheet_text(scope->selection.metric), " ", '_');
    struct tau_book book = { g_array_new(false, false, sizeof(struct tau_sheet)),
                             g_strconcat("templated_functions_MULTI_",
                                         sheet_is_time(scope) ? "TIME" : metric, NULL),
                             g_string_chunk_new(4096), sheet_names(scope) };
    /* With several runs, the calls and the times are of different threads. */
    if (profile->runs->len > 1 || scope->threads > MAX_SHEETS || scope->threads == 0) {
        add_sheet(&book, scope, 0, 0);
        return book;
    }
    /* A launcher's own threads, or all if there are no ranks, make the node after the last rank. */
    g_autoptr(RankList) ranks = rank_list_new(scope);
    g_autofree int *threads = g_new0(int, ranks->count + 1);
    for (int32_t i = 0; i < (int32_t)profile->threads->len; i++) {
        if (scope->time_weights[i] == 0)
            continue;
        int32_t at = ranks->of_thread[i];
        int node = at != PROFILE_NONE ? ranks->numbers[at]
                   : ranks->count     ? ranks->numbers[ranks->count - 1] + 1
                                      : 0;
        g_autoptr(Scope) own = scope_of_thread(scope, i);
        add_sheet(&book, own, node, threads[at + 1]++);
    }
    g_array_sort(book.sheets, by_node);
    return book;
}

void tau_book_clear(struct tau_book *book)
{
    for (guint i = 0; i < book->sheets->len; i++) {
        g_array_unref(PROFILE_ROW(book->sheets, tau_sheet, i)->rows);
        g_array_unref(PROFILE_ROW(book->sheets, tau_sheet, i)->events);
    }
    g_array_unref(book->sheets);
    g_free(book->kind);
    g_string_chunk_free(book->names);
    g_ptr_array_unref(book->function_names);
}
