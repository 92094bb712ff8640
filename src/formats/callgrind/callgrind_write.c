/* Writes callgrind's format: each function's self cost by line, and then the arcs. */
#include "analysis/calls/callers.h"
#include "analysis/calls/lines.h"
#include "analysis/overview.h"
#include "formats/export_common.h"
#include "formats/qualified_names.h"
#include "formats/unit_suffixes.h"

/* Every name is given a number, since a plain name that starts with "(1)" would be mistaken for
 * one. */
static void put_name(FILE *out, GHashTable *numbers, const char *key, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    g_autofree char *text = number ? NULL : export_text(name);
    if (!number)
        g_hash_table_insert(numbers, (void *)name,
                            GUINT_TO_POINTER(number = g_hash_table_size(numbers) + 1));
    fprintf(out, "%s=(%u)%s%s\n", key, number, text ? " " : "", text ? text : "");
}

struct writer {
    FILE *out;
    const struct profile *profile;
    GHashTable *objects, *files, *functions;
    const GPtrArray *names;
    bool *is_defined; /* For each function: whether its first line has been written. */
    int32_t function;
};

static void put_function(const struct writer *writer, int32_t index, bool is_callee)
{
    struct location location = location_of_function(writer->profile, index);
    const struct module *module = location_module(writer->profile, &location);
    put_name(writer->out, writer->objects, is_callee ? "cob" : "ob", module ? module->path : NULL);
    put_name(writer->out, writer->files, is_callee ? "cfi" : "fl", location.file);
    put_name(writer->out, writer->functions, is_callee ? "cfn" : "fn", writer->names->pdata[index]);
}

static void enter(struct writer *writer, int32_t function)
{
    if (function == writer->function)
        return;
    fputc('\n', writer->out);
    put_function(writer, writer->function = function, false);
    /* A reader takes the first line with a cost for the one where the function is defined. */
    if (!writer->is_defined[function])
        fprintf(writer->out, "%u 0\n", location_of_function(writer->profile, function).line);
    writer->is_defined[function] = true;
}

bool callgrind_write(FILE *out, const struct scope *scope, G_GNUC_UNUSED GError **err)
{
    const struct profile *profile = scope->profile;
    double scale = measure_is_time(scope->metric) ? 1e9 : 1, total = 0;
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL),
                          files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = qualified_names(scope, true);
    g_autofree bool *is_defined = g_new0(bool, profile->functions->len);
    struct writer writer = { out,       profile, objects,    files,
                             functions, names,   is_defined, PROFILE_NONE };
    g_autofree char *command = export_text(overview_of(profile).command);
    g_autofree char *event = g_strdelimit(export_text(scope->selection.metric), " ", '_');
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: tare " TARE_VERSION "\ncmd: %s\n"
            "positions: line\nevents: %s%s\n",
            command, event, unit_suffixes[unit_kind_of(scope->metric->unit)]);

    g_autoptr(GArray) lines = line_rows(scope);
    for (guint i = 0; i < lines->len; i++) {
        const struct line_row *row = PROFILE_ROW(lines, line_row, i);
        double amount = round(row->aggregate.self * scale);
        if (amount == 0)
            continue;
        enter(&writer, row->location.function);
        /* callgrind_annotate would show lines in another file as a separate function, so they go
         * to line 0. */
        bool is_own =
            row->location.file == location_of_function(profile, row->location.function).file;
        fprintf(out, "%u %.0f\n", is_own ? row->location.line : 0, amount);
        total += amount;
    }
    g_autoptr(GArray) arcs = caller_rows(scope);
    for (guint i = 0; i < arcs->len; i++) {
        const struct caller_row *arc = PROFILE_ROW(arcs, caller_row, i);
        if (arc->caller.function == PROFILE_NONE)
            continue;
        enter(&writer, arc->caller.function);
        put_function(&writer, arc->location.function, true);
        /* Viewers treat the cost of an arc with 0 calls as the caller's own, so unknown calls
         * are written as 1. */
        fprintf(out, "%scalls=%.0f %u\n%u %.0f\n", arc->calls >= 1 ? "" : "# count unknown\n",
                fmax(arc->calls, 1), arc->location.line, arc->caller.line,
                fmax(arc->aggregate.total, 0) * scale);
    }
    fprintf(out, "\ntotals: %.0f\n", total);
    return true;
}
