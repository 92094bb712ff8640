/* Prints an audit as JSON or CSV. A CSV row is made from the entry's JSON, so the two have the same
 * keys. */
#include "statics/report/print.h"

#include "report/table/table_output.h"
#include "report/text/nullable.h"
#include "report/text/text.h"

#include <jansson.h>

_Static_assert((int)AUDIT_UNKNOWN == (int)PROFILE_NONE, "nullable_integer() relies on this");

static json_t *describe_writer(const struct audit_writer *writer)
{
    return json_pack("{ss ss? ss? ss? so ss sb sb sb so sb sb sb}", "function", writer->name,
                     "inlined_in", writer->host, "callee", writer->callee, "file", writer->file,
                     "line", nullable_line(writer->line), "kind",
                     writer->only_takes_address ? "address" : "write", "startup",
                     writer->is_startup, "locks", writer->locks, "atomic", writer->is_atomic,
                     "threads", nullable_integer(writer->threads.count), "threads_at_least",
                     writer->threads.may_be_more, "one_thread", writer->is_by_one_thread,
                     "contents", writer->changes_contents);
}

static json_t *describe(const struct audit *audit, const struct audit_entry *entry)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    json_t *writers = entry->has_unknown_writers ? NULL : json_array();
    json_t *sites = entry->has_unknown_writers ? NULL : json_array();
    for (guint i = 0; i < entry->writers->len; i++) {
        const struct audit_writer *writer = audit_writer(entry, i);
        if (g_hash_table_add(named, (void *)writer->name))
            json_array_append_new(writers, json_string(writer->name));
        json_array_append_new(sites, describe_writer(writer));
    }
    return json_pack("{ss ss? so ss? so ss so? so sb sb so ss? ss? ss? so? ss? so?}", "name",
                     entry->name, "file", entry->file, "line", nullable_line(entry->line), "type",
                     entry->type, "size", nullable_integer(entry->size_bytes), "class",
                     audit_class_name(entry->class), "writers", writers, "threads",
                     nullable_integer(entry->threads.count), "suspect", entry->is_suspect,
                     "threads_at_least", entry->threads.may_be_more, "startup_only",
                     writers ? json_boolean(audit_concern(entry) == CONCERN_STARTUP) : json_null(),
                     "remark", entry->remark, "symbol", entry->symbol, "origin", entry->origin,
                     "new", audit->has_baseline ? json_boolean(entry->is_new) : NULL, "comment",
                     entry->comment, "sites", sites);
}

static void print_value(FILE *out, const char *before, json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    fprintf(out, "%s%s", before, text);
    json_decref(value);
}

/* Prints one entry at a time, so that a large audit is never in memory twice. */
static void print_array(FILE *out, const struct audit *audit, struct statics_view view,
                        bool is_in_libc)
{
    const char *before = "\n  ";
    for (guint i = 0; i < audit->entries->len && !ferror(out); i++) {
        const struct audit_entry *entry = audit->entries->pdata[i];
        if (entry->is_in_libc != is_in_libc || !statics_lists(view, entry))
            continue;
        print_value(out, before, describe(audit, entry));
        before = ",\n  ";
    }
}

static void print_libraries(FILE *out, const struct audit *audit)
{
    static const char *const statuses[] = {
        [LIBRARY_AUDITED] = "audited",       [LIBRARY_SYSTEM] = "system",
        [LIBRARY_SKIPPED] = "skipped",       [LIBRARY_NOT_FOUND] = "not found",
        [LIBRARY_UNREADABLE] = "unreadable",
    };
    for (guint i = 0; i < audit->libraries->len; i++) {
        const struct audit_library *library =
            &g_array_index(audit->libraries, struct audit_library, i);
        print_value(out, i ? ",\n  " : "\n  ",
                    json_pack("{ss ss? ss}", "name", library->name, "path", library->path, "status",
                              statuses[library->status]));
    }
}

void statics_print_json(FILE *out, const struct audit *audit, struct statics_view view)
{
    fputs("{\"schema\": 1,\n \"statics\": [", out);
    print_array(out, audit, view, false);
    fputs("],\n \"hidden_state\": [", out);
    print_array(out, audit, view, true);
    fputs("],\n \"libraries\": [", out);
    print_libraries(out, audit);
    fputs("],\n \"notes\": [", out);
    for (guint i = 0; i < audit->notes->len; i++) {
        print_value(out, "\n  ", json_string(audit->notes->pdata[i]));
        fputc(',', out);
    }
    print_value(out, "\n  ", json_string(STATICS_CAVEAT));
    fputs("]}\n", out);
}

static void append_cell(GString *line, const json_t *value, bool terminal)
{
    g_autoptr(GString) text = g_string_new(json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        g_string_append_printf(text, "%s%s", i ? "; " : "",
                               json_string_value(json_array_get(value, i)));
    if (json_is_integer(value))
        g_string_append_printf(line, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_boolean(value))
        g_string_append(line, json_is_true(value) ? "true" : "false");
    else
        csv_append_text(line, text->str, terminal);
}

/* Prints the header if `row` is NULL. */
static void print_record(FILE *out, const json_t *row, bool terminal)
{
    static const char *const keys[] = {
        "name",         "file",    "line",    "type",    "size",
        "class",        "writers", "threads", "suspect", "threads_at_least",
        "startup_only", "remark",  "symbol",  "origin",  "new",
        "comment"
    };
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (row)
            append_cell(line, json_object_get(row, keys[i]), terminal);
        else
            g_string_append(line, keys[i]);
        g_string_append(line, i + 1 < G_N_ELEMENTS(keys) ? "," : "\r\n");
    }
    fwrite(line->str, 1, line->len, out);
}

void statics_print_csv(FILE *out, const struct audit *audit, struct statics_view view)
{
    bool terminal = style_for(out).terminal;
    print_record(out, NULL, terminal);
    for (guint i = 0; i < audit->entries->len && !ferror(out); i++) {
        if (!statics_lists(view, audit->entries->pdata[i]))
            continue;
        json_t *row = describe(audit, audit->entries->pdata[i]);
        print_record(out, row, terminal);
        json_decref(row);
    }
}
