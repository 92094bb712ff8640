#include "analysis/overview.h"
#include "page/parts.h"
#include "page/prose.h"
#include "report/summary/data_quality.h"
#include "report/summary/summary.h"
#include "report/views/views.h"
#include "report/views/waits.h"

static json_t *describe_threads(const struct profile *profile)
{
    json_t *threads = json_array();
    for (guint i = 0; i < profile->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(profile->threads, thread, i);
        const struct process *process = PROFILE_ROW(profile->processes, process, thread->process);
        const struct run *run = PROFILE_ROW(profile->runs, run, process->run);
        json_array_append_new(
            threads,
            json_pack("{so so so so si sb sb sb}", "name", archive_text(thread->name), "tid",
                      nullable_integer(thread->tid), "rank", nullable_integer(process->rank),
                      "start", nullable_real(thread->start_s), "run", process->run, "givesTimes",
                      run->gives_times, "givesCounts", run->gives_counts, "counted",
                      thread->counted));
    }
    return threads;
}

static json_t *describe_measures(const struct profile *profile)
{
    json_t *measures = json_array();
    for (guint i = 0; i < profile->measures->len; i++) {
        const struct measure *measure = PROFILE_ROW(profile->measures, measure, i);
        json_array_append_new(measures, json_pack("{so so}", "name", archive_text(measure->name),
                                                  "unit", archive_text(measure->unit)));
    }
    return measures;
}

/* The page has tables of its own for what follows these lines. */
static json_t *first_lines_of_summary(const struct profile *profile)
{
    struct prose prose;
    prose_open(&prose);
    summary_print_opening(prose.out, &prose.style, profile);
    return prose_paragraphs(&prose);
}

static json_t *describe_limits(const struct scope *scope)
{
    struct prose prose;
    prose_open(&prose);
    g_autoptr(GArray) limits = limit_rows(scope);
    waits_print_limits(prose.out, &prose.style, scope->profile, limits);
    return prose_paragraphs(&prose);
}

static json_t *describe_trust(const struct scope *scope, const GArray *functions, bool is_foreign)
{
    struct prose prose;
    prose_open(&prose);
    if (is_foreign)
        data_quality_print_brief(prose.out, &prose.style, scope, true);
    else
        data_quality_print(prose.out, &prose.style, scope, functions);
    return prose_paragraphs(&prose);
}

static const char *footnote_of(const char *view, const char *key)
{
    return view_column(view_named(view), key)->footnote;
}

static json_t *list_wait_kinds(void)
{
    json_t *kinds = json_array();
    for (const char *const *name = wait_kind_names; *name; name++)
        json_array_append_new(kinds, json_string(*name));
    return kinds;
}

const char *about_origin(const struct profile *profile)
{
    for (guint i = 0; i < profile->runs->len; i++)
        if (PROFILE_ROW(profile->runs, run, i)->origin)
            return PROFILE_ROW(profile->runs, run, i)->origin;
    return NULL;
}

void about_pack(struct archive *archive, const struct scope *scope, const GArray *functions)
{
    const struct profile *profile = scope->profile;
    struct run run = overview_of(profile);
    run.origin = about_origin(profile);
    archive_set(archive, "run",
                json_pack("{so so so so so sb}", "command", archive_text(run.command), "host",
                          archive_text(run.host), "started", nullable_real(run.started_unix_s),
                          "wall", nullable_real(run.wall_s), "origin", archive_text(run.origin),
                          "isFlat", run.is_flat));
    archive_set(archive, "version", json_string(TARE_VERSION));
    archive_set(archive, "enoughSamples", json_integer(TRUST_ENOUGH_SAMPLES));
    archive_set(archive, "footnotes",
                json_pack("{ss ss ss}", "noise", footnote_of("imbalance", "noise"), "inflated",
                          footnote_of("flat", "inflated"), "tailCall",
                          footnote_of("callers", "tail_call")));
    archive_set(archive, "waitKinds", list_wait_kinds());
    archive_set(archive, "threads", describe_threads(profile));
    archive_set(archive, "measures", describe_measures(profile));
    archive_set(archive, "summary", run.origin ? json_array() : first_lines_of_summary(profile));
    archive_set(archive, "limits", run.origin ? json_array() : describe_limits(scope));
    archive_set(archive, "trust", describe_trust(scope, functions, run.origin));
}
