#include "report/report.h"
#include "base/fail.h"
#include "cli/commands.h"
#include "cli/profiles.h"

/* Text is taken as file names are, so that its bytes arrive unchanged in any locale. */
typedef struct options {
    char *view, *format, *sort, *top, *group, *rank, *thread, *metric;
    char **filters, **paths;
    gboolean mean, inlines;
} Options;

static void options_clear(struct options *options)
{
    char *texts[] = { options->view,  options->format, options->sort,   options->top,
                      options->group, options->rank,   options->thread, options->metric };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->filters);
    g_strfreev(options->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static char *describe_views_and_examples(void)
{
    GString *text = g_string_new("Views:\n");
    for (const struct view *view = views; view->name; view++)
        g_string_append_printf(text, "  %-11s %s\n", view->name, view->purpose);
    g_string_append(
        text, "\nExamples:\n"
              "  tare report                                   functions, by their own CPU time\n"
              "  tare report --sort calls --top 10             the ten most called\n"
              "  tare report --view callers --filter 'mem*'    who calls memcpy and its kin\n"
              "  tare report --view graph --filter parse       its callers and its callees\n"
              "  tare report --view timed --sort p99           the slowest single calls\n"
              "  tare report --view zones --group io           one group of the program's zones\n"
              "  tare report --view tree --metric blocked      the call paths that wait\n"
              "  tare report prog.old.tare --format json       the run before, for a script\n");
    return g_string_free(text, false);
}

static bool parse(struct options *o, int argc, char **argv, GError **err)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        { "view", 0, 0, text, &o->view, "One of the views below (default: flat)", "VIEW" },
        { "format", 0, 0, text, &o->format, "text (default), json or csv", "FORMAT" },
        { "sort", 0, 0, text, &o->sort, "Order by a JSON key, such as total or calls", "KEY" },
        { "top", 0, 0, text, &o->top, "Only the first N rows; 0 for all", "N" },
        { "filter", 0, 0, list, &o->filters, "Only these functions or modules; may be repeated",
          "GLOB" },
        { "group", 0, 0, text, &o->group, "Only the zones or functions of this group", "NAME" },
        { "rank", 0, 0, text, &o->rank, "Only this rank", "N" },
        { "thread", 0, 0, text, &o->thread, "Only threads with this id or name", "THREAD" },
        { "mean", 0, 0, G_OPTION_ARG_NONE, &o->mean, "Divide by the number of threads", NULL },
        { "metric", 0, 0, text, &o->metric, "cpu (default), runnable, blocked, or wall: their sum",
          "NAME" },
        { "inlines", 0, 0, G_OPTION_ARG_NONE, &o->inlines, "Give inlined code rows of its own",
          NULL },
        { G_OPTION_REMAINING, 0, 0, list, &o->paths, NULL, "[PROFILE]" },
        { 0 },
    };
    g_autofree char *description = describe_views_and_examples();
    if (!command_parse(
            "Prints a table from a profile: by default, the newest .tare in this folder.",
            description, entries, argc, argv, err))
        return false;
    if (o->paths && o->paths[1])
        return fail(err, "a report reads one profile, and %u were given", g_strv_length(o->paths));
    return true;
}

/* PROFILE_NONE if the option was not given. */
static bool parse_number(const char *option, const char *text, int *number, GError **err)
{
    gint64 value = PROFILE_NONE;
    if (text && !g_ascii_string_to_signed(text, 10, 0, INT_MAX, &value, NULL))
        return fail(err, "%s takes a whole number from 0 up, not '%s'", option, text);
    *number = (int)value;
    return true;
}

static bool report(int argc, char **argv, GError **err)
{
    g_auto(Options) o = { 0 };
    if (!parse(&o, argc, argv, err))
        return false;
    struct report_request request = {
        .view = o.view,
        .format = o.format,
        .selection = { .thread = o.thread,
                       .metric = o.metric,
                       .mean = o.mean,
                       .inlines = o.inlines },
        .arrangement = { .sort = o.sort, .filters = o.filters, .group = o.group },
    };
    if (!parse_number("--top", o.top, &request.arrangement.top, err) ||
        !parse_number("--rank", o.rank, &request.selection.rank, err))
        return false;
    g_autoptr(Profile) profile = profiles_load(o.paths ? o.paths[0] : NULL, err);
    return profile && report_print(stdout, profile, &request, err);
}

int command_report(int argc, char **argv, GError **err)
{
    return report(argc, argv, err) ? 0 : EXIT_ERROR;
}
