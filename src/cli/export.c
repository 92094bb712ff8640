#include "analysis/calls/flat.h"
#include "analysis/overview.h"
#include "base/atomic_file.h"
#include "base/fail.h"
#include "cli/commands.h"
#include "cli/profiles.h"
#include "formats/formats.h"
#include "report/summary/data_quality.h"
#include "report/summary/missing_ranks.h"

#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

static char *describe_formats_and_examples(void)
{
    GString *text = g_string_new(PROFILES_HELP "\nFormats:\n");
    for (const struct format *format = formats; format->name; format++)
        if (format->purpose)
            g_string_append_printf(text, "  %-11s %s\n", format->name, format->purpose);
    g_string_append(text,
                    "\nExamples:\n"
                    "  tare export --to pprof -o prog.pb.gz && go tool pprof -top prog.pb.gz\n"
                    "  tare export --to folded --metric wall -o - | flamegraph.pl >prog.svg\n"
                    "  tare run --timeline ./prog && tare export --to perfetto -o prog.json\n");
    return g_string_free(text, false);
}

static bool write_file(const struct format *format, const struct scope *scope, const char *path,
                       GError **err)
{
    g_auto(AtomicFile) output = { 0 };
    if (g_str_equal(path, "-"))
        output = (struct atomic_file){ stdout, .path = "the standard output" };
    else if (!atomic_file_open(&output, path, err))
        return false;
    if (format->is_binary && isatty(fileno(output.file)))
        return fail(err,
                    "%s is a binary format, so it cannot go to a terminal; name a file with -o",
                    format->name);
    if (!format->write(output.file, scope, err)) {
        g_prefix_error(err, "cannot export the profile: ");
        return false;
    }
    return atomic_file_commit(&output, err);
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_remove(folder);
}

/* Files left by an earlier export would be read as more threads, so only an empty folder is
 * replaced. */
static bool write_folder(const struct format *format, const struct scope *scope, const char *path,
                         GError **err)
{
    if (g_str_equal(path, "-"))
        return fail(err, "%s is a folder of files; name one with -o", format->name);
    g_autofree char *target = g_canonicalize_filename(path, NULL);
    g_autofree char *temporary = g_strconcat(target, ".XXXXXX", NULL);
    if (!g_mkdtemp_full(temporary, 0777))
        return fail_errno(err, "cannot make %s", path);
    if (format->write_folder(temporary, scope, err)) {
        if (rename(temporary, target) == 0)
            return true;
        fail_errno(err, "cannot export to %s, which must be a new or empty folder", path);
    }
    remove_folder(temporary);
    return false;
}

static bool is_among(const char *path, char *const *others)
{
    GStatBuf a, b;
    for (; others && *others && g_stat(path, &a) == 0; others++)
        if (g_stat(*others, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino)
            return true;
    return false;
}

/* Returns a sentence on what the format loses of a profile without stacks, or "". */
static const char *describe_lost_totals(const struct format *format, const struct scope *scope)
{
    struct run run = overview_of(scope->profile);
    if (!run.is_flat)
        return "";
    if (format->totals == TOTALS_BY_STACKS)
        return " This profile has no stacks, so its totals and arcs are lost too: each total will "
               "show as the self amount.";
    if (format->totals == TOTALS_BY_ARCS)
        return " This profile has no stacks, so totals will include only the callees that it has "
               "arcs to.";
    g_autoptr(GArray) rows = flat_rows(scope);
    for (guint i = 0; i < rows->len; i++)
        if (isnan(PROFILE_ROW(rows, flat_row, i)->aggregate.total))
            return " Where a total is unknown, the self amount is written instead.";
    return "";
}

static bool export(int argc, char **argv, GError **err)
{
    g_autofree char *name = NULL, *output = NULL;
    g_auto(Choice) choice = { 0 };
    const GOptionEntry entries[] = {
        { "to", 0, 0, G_OPTION_ARG_FILENAME, &name, "One of the formats below", "FORMAT" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          "The file or folder to write, or - for standard output", "PATH" },
        CHOICE_ENTRIES(choice),
        { 0 },
    };
    g_autofree char *description = describe_formats_and_examples();
    if (!command_parse(
            "Converts a profile for another tool. The default is the newest .tare in this folder.",
            description, entries, argc, argv, err))
        return false;
    const struct format *format = formats_find(name, err);
    if (!format)
        return false;
    if (!output || !*output)
        return fail(err, "name the file to write with -o, or give -o - for standard output");
    if (g_str_has_suffix(output, ".tare") || is_among(output, choice.paths))
        return fail(
            err,
            "%s is an input or ends in .tare, so tare will not overwrite it; choose another name",
            output);
    struct selection selection;
    g_autoptr(Profile) profile = profiles_load(&choice, &selection, err);
    g_autoptr(Scope) scope = profile ? scope_new(profile, selection, err) : NULL;
    if (!scope)
        return false;
    if (format->needs_seconds && !measure_is_time(scope->metric))
        return fail(err, "the %s format can hold only times, and this metric is in %s",
                    format->name, scope->metric->unit);
    if (!(format->write ? write_file : write_folder)(format, scope, output, err))
        return false;
    g_autofree char *metric = text_escape(scope->selection.metric);
    if (format->write == perfetto_write)
        data_quality_print_timeline(stderr, profile);
    else
        fprintf(stderr, "tare: wrote the metric '%s'%s as %s. %s%s\n", metric,
                format->holds_all_metrics && profile->measures->len > 1 ? " and all the others"
                                                                        : "",
                format->name, format->drops, describe_lost_totals(format, scope));
    struct style style = style_for(stderr);
    missing_ranks_print(stderr, &style, profile);
    g_autoptr(GPtrArray) metrics = measures_list_metrics(profile);
    for (guint i = 0; i < metrics->len; i++)
        if (format->holds_all_metrics || metrics->pdata[i] == scope->metric)
            missing_ranks_print_without(stderr, &style, scope, metrics->pdata[i]);
    return true;
}

int command_export(int argc, char **argv, GError **err)
{
    return export(argc, argv, err) ? 0 : EXIT_ERROR;
}
