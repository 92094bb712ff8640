#include "statics/report/print.h"

#include "report/text/text.h"

enum { USUAL_WRITERS = 5, NAME_WIDTH = 72 };

struct printer {
    FILE *out;
    const struct audit *audit;
    struct statics_view view;
    struct style style;
    char *folder; /* The current folder, with a final slash. Paths are shown relative to it. */
};

/* Each line starts with "file:line:", as a compiler's message does, so that an editor can jump
 * there. */
static void print_line(const struct printer *printer, const char *file, uint32_t line,
                       const char *origin, const char *color, const char *text)
{
    file = file ? file : origin ? origin : "?";
    if (g_str_has_prefix(file, printer->folder))
        file += strlen(printer->folder);
    g_autofree char *place = line ? g_strdup_printf("%s:%u", file, line) : g_strdup(file);
    g_autofree char *safe_place = text_escape(place);
    g_autofree char *safe_text = text_escape(text);
    if (printer->style.color && color)
        fprintf(printer->out, "%s: \033[%sm%s\033[0m\n", safe_place, color, safe_text);
    else
        fprintf(printer->out, "%s: %s\n", safe_place, safe_text);
}

static void append_name(const struct printer *printer, GString *text, const char *words,
                        const char *name)
{
    if (!name)
        return;
    g_autofree char *brief = printer->view.shows_all ? NULL : text_shorten(name, NAME_WIDTH);
    g_string_append_printf(text, "%s%s", words, brief ? brief : name);
}

static void append_threads(GString *text, const char *words, struct audit_threads threads)
{
    g_autofree char *counted = text_counted(threads.count, "thread", "threads");
    g_string_append_printf(text, "%s%s%s", words, threads.may_be_more ? "at least " : "", counted);
}

static const char *describe_protection(const struct audit_entry *entry,
                                       const struct audit_writer *writer)
{
    if (writer->is_startup)
        return ", at start-up";
    if (writer->is_atomic)
        return ", atomically";
    if (writer->locks)
        return ", under a lock";
    if (writer->is_by_one_thread)
        return entry->is_suspect ? ", in one thread of an OpenMP team, but with no lock"
                                 : ", in one thread of an OpenMP team";
    return entry->is_suspect && !writer->only_takes_address ? ", with no lock" : "";
}

static void print_writer(const struct printer *printer, const struct audit_entry *entry,
                         const struct audit_writer *writer)
{
    g_autoptr(GString) text = g_string_new("  ");
    append_name(printer, text,
                entry->is_in_libc            ? "called by "
                : writer->only_takes_address ? "address taken by "
                : writer->changes_contents   ? "contents changed by "
                                             : "written by ",
                writer->name);
    if (!writer->is_startup || printer->view.shows_all) {
        append_name(printer, text, ", inlined in ", writer->host);
        append_name(printer, text, writer->only_takes_address ? ", for " : ", through ",
                    writer->callee);
    }
    g_string_append(text, describe_protection(entry, writer));
    if (writer->threads.count == 0)
        g_string_append(text, "; did not run");
    else if (writer->threads.count > 0)
        append_threads(text, "; run by ", writer->threads);
    print_line(printer, writer->file, writer->line, writer->origin ? writer->origin : entry->origin,
               "2", text->str);
}

/* Whether two writers differ only in their lines, or in where they are inlined. */
static bool is_repeat(const struct audit_writer *a, const struct audit_writer *b)
{
    return a->name == b->name && a->only_takes_address == b->only_takes_address &&
           a->is_startup == b->is_startup && a->locks == b->locks && a->is_atomic == b->is_atomic &&
           a->is_by_one_thread == b->is_by_one_thread && a->changes_contents == b->changes_contents;
}

static void print_writers(const struct printer *printer, const struct audit_entry *entry)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    guint count = 0;
    for (guint i = 0; i < entry->writers->len; i++) {
        const struct audit_writer *writer = audit_writer(entry, i);
        const struct audit_writer *earlier = g_hash_table_lookup(shown, writer->name);
        if (!printer->view.shows_all && earlier &&
            (is_repeat(earlier, writer) || writer->only_takes_address))
            continue;
        g_hash_table_insert(shown, (void *)writer->name, (void *)writer);
        if (++count <= USUAL_WRITERS || printer->view.shows_all)
            print_writer(printer, entry, writer);
    }
    g_autofree char *rest = g_strdup_printf("  and %u more", count - USUAL_WRITERS);
    if (count > USUAL_WRITERS && !printer->view.shows_all)
        print_line(printer, entry->file, entry->line, entry->origin, "2", rest);
}

static void append_verdict(GString *text, const struct audit_entry *entry)
{
    enum audit_concern concern = audit_concern(entry);
    if (entry->is_suspect)
        append_threads(text,
                       entry->is_in_libc ? "; called with no lock by " : "; unprotected writes by ",
                       entry->unprotected_threads);
    else if (entry->class != AUDIT_MUTABLE || entry->has_unknown_writers)
        return;
    else if (concern == CONCERN_NO_WRITER)
        g_string_append(text, "; no writer seen");
    else if (concern == CONCERN_STARTUP)
        g_string_append(text, "; only at start-up");
}

static void print_entry(const struct printer *printer, const struct audit_entry *entry)
{
    g_autoptr(GString) text = g_string_new(entry->is_new ? "new " : "");
    g_string_append_printf(text, "%s: %s",
                           entry->is_suspect   ? "suspect"
                           : entry->is_in_libc ? "hidden state"
                                               : audit_class_name(entry->class),
                           entry->name);
    bool has_size = entry->size_bytes != AUDIT_UNKNOWN;
    g_autofree char *size = text_counted((double)entry->size_bytes, "byte", "bytes");
    append_name(printer, text, " (", entry->type);
    if (has_size)
        g_string_append_printf(text, "%s%s", entry->type ? ", " : " (", size);
    if (has_size || entry->type)
        g_string_append_c(text, ')');
    if (entry->remark)
        g_string_append_printf(text, "%s%s", entry->is_in_libc ? " keeps " : "; ", entry->remark);
    append_verdict(text, entry);
    if (entry->comment)
        g_string_append_printf(text, "  # %s", entry->comment);
    print_line(printer, entry->file, entry->line, entry->origin,
               entry->is_suspect || entry->is_new ? "1;31" : "1", text->str);
    print_writers(printer, entry);
}

static void print_totals(const struct printer *printer)
{
    const struct audit *audit = printer->audit;
    guint counts[AUDIT_CLASSES] = { 0 }, total = 0, in_libc = 0, suspects = 0, new_count = 0;
    for (guint i = 0; i < audit->entries->len; i++) {
        const struct audit_entry *entry = audit->entries->pdata[i];
        counts[entry->class] += !entry->is_in_libc;
        *(entry->is_in_libc ? &in_libc : &total) += 1;
        suspects += entry->is_suspect;
        new_count += entry->is_new;
    }
    g_autofree char *statics = text_counted(total, "static", "statics");
    g_autoptr(GString) text = g_string_new(statics);
    if (audit->is_filtered)
        g_string_append(text, total == 1 ? " matches the filter" : " match the filter");
    const char *separator = ":";
    for (enum audit_class class = 0; class < AUDIT_CLASSES; class ++) {
        g_autofree char *count = text_count(counts[class]);
        if (counts[class] == 0)
            continue;
        g_string_append_printf(text, "%s %s %s", separator, count, audit_class_name(class));
        separator = ",";
    }
    if (counts[AUDIT_CONSTANT] && !(printer->view.classes >> AUDIT_CONSTANT & 1) &&
        !printer->view.only_new)
        g_string_append(text, " (listed with --all)");
    g_autofree char *functions = text_counted(in_libc, "function", "functions");
    if (in_libc)
        g_string_append_printf(text, "; and %s of libc with hidden state", functions);
    g_autofree char *found = text_counted(suspects, "suspect", "suspects");
    if (audit->has_profile)
        g_string_append_printf(text, ". %s", suspects ? found : "No suspects");
    if (audit->may_miss_suspects)
        g_string_append(text, ", but some may have been missed");
    if (audit->has_baseline && new_count == 0)
        g_string_append(text, ". None is new to the baseline");
    else if (audit->has_baseline)
        g_string_append_printf(text,
                               ". %u %s new to the baseline: review, then add with "
                               "--write-baseline",
                               new_count, new_count == 1 ? "is" : "are");
    text_print_wrapped(printer->out, &printer->style, g_string_append_c(text, '.')->str);
}

/* Nobody expects the compiler's own libraries to be audited. */
static bool is_language_runtime(const char *name)
{
    static const char *const prefixes[] = {
        "ld-linux",   "libc.so",       "libm.so",      "libmvec.so",     "libdl.so",
        "librt.so",   "libpthread.so", "libgcc_s.so",  "libstdc++.so",   "libc++",
        "libgomp.so", "libomp.so",     "libatomic.so", "libgfortran.so", "libquadmath.so",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return false;
}

static void print_libraries(const struct printer *printer, enum library_status status,
                            const char *heading)
{
    const GArray *libraries = printer->audit->libraries;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < libraries->len; i++) {
        const struct audit_library *library = &g_array_index(libraries, struct audit_library, i);
        if (library->status == status &&
            (status != LIBRARY_SYSTEM || !is_language_runtime(library->name)))
            g_string_append_printf(text, "%s%s", text->len ? ", " : heading, library->name);
    }
    if (text->len > 0)
        text_print_wrapped(printer->out, &printer->style, g_string_append_c(text, '.')->str);
}

void statics_print_text(FILE *out, const struct audit *audit, struct statics_view view)
{
    g_autofree char *current = g_get_current_dir();
    g_autofree char *folder = g_strconcat(current, "/", NULL);
    struct printer printer = { out, audit, view, style_for(out), folder };
    bool has_printed = false, has_unprotected = false;
    for (guint i = 0; i < audit->entries->len && !ferror(out); i++) {
        const struct audit_entry *entry = audit->entries->pdata[i];
        if (!statics_lists(view, entry))
            continue;
        print_entry(&printer, entry);
        has_printed = true;
        has_unprotected |= entry->symbol && audit_concern(entry) == CONCERN_UNPROTECTED;
    }
    if (has_printed)
        fputc('\n', out);
    print_totals(&printer);
    print_libraries(&printer, LIBRARY_AUDITED, "Libraries included: ");
    print_libraries(&printer, LIBRARY_SKIPPED, "Left out by --no-libraries: ");
    print_libraries(&printer, LIBRARY_SYSTEM,
                    "System libraries are not audited unless you name their files: ");
    for (guint i = 0; i < audit->notes->len; i++)
        text_print_wrapped(out, &printer.style, audit->notes->pdata[i]);
    if (has_unprotected && !audit->has_profile && !audit->has_baseline)
        text_print_wrapped(out, &printer.style,
                           "To find the variables that several threads write, profile a run with "
                           "'tare run' and add --profile FILE.");
    text_print_wrapped(out, &printer.style, STATICS_CAVEAT);
}
