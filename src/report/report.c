#include "report/report.h"

#include "analysis/overview.h"
#include "base/fail.h"
#include "report/summary/summary.h"
#include "report/table/table_output.h"
#include "report/views/views.h"

#include <string.h>

static const struct format {
    const char *name;
    void (*print)(FILE *out, const struct table *table);
    bool for_people;
} formats[] = {
    { "text", table_text_print, true },
    { "json", json_print, false },
    { "csv", csv_print, false },
};

static const struct format *choose_format(const char *name, GError **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!name || strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return fail(err, "there is no format '%s'; choose text, json or csv", name);
}

static const struct view *choose_view(const char *name, GError **err)
{
    const struct view *chosen = name ? view_named(name) : views;
    if (chosen)
        return chosen;
    g_autoptr(GString) names = g_string_new(VIEW_SUMMARY);
    for (const struct view *view = views; view->name; view++)
        g_string_append_printf(names, ", %s", view->name);
    return fail(err, "there is no view '%s'; choose one of %s", name, names->str);
}

static bool finish_output(FILE *out, GError **err)
{
    return (fflush(out) == 0 && !ferror(out)) || fail_errno(err, "cannot write the report");
}

static bool print_summary(FILE *out, const struct profile *profile,
                          const struct report_request *request, const struct format *format,
                          GError **err)
{
    const struct selection *selection = &request->selection;
    if (!format->for_people)
        return fail(err, "the summary is only text; --view limits has its answer as %s",
                    format->name);
    if (selection->thread || selection->rank != PROFILE_NONE || selection->metric ||
        selection->mean || request->arrangement.filters)
        return fail(err, "the summary is of the whole run, and takes no --thread, --rank, "
                         "--metric, --mean or --filter");
    if (!measures_divide_wall(profile))
        return fail(err, "only a profile that tare recorded has a summary; try --view flat");
    summary_print_again(out, profile, request->path);
    return finish_output(out, err);
}

bool report_print(FILE *out, const struct profile *profile, const struct report_request *request,
                  GError **err)
{
    const struct format *format = choose_format(request->format, err);
    if (format && g_strcmp0(request->view, VIEW_SUMMARY) == 0)
        return print_summary(out, profile, request, format, err);
    const struct view *view = format ? choose_view(request->view, err) : NULL;
    if (!view)
        return false;
    if (view->is_tree && view->has_location && overview_of(profile).is_flat)
        return fail(err, "a profile from %s has no stacks to make a tree of; try --view graph",
                    profile_origin(profile));
    g_autoptr(Scope) scope = scope_new(profile, request->selection, err);
    if (!scope)
        return false;
    g_autoptr(Table) table = table_new(scope, view, request->arrangement, format->for_people, err);
    if (!table)
        return false;
    format->print(out, table);
    return finish_output(out, err);
}
