#include "record/finalize/snapshot.h"

#include "record/clock.h"
#include "record/finalize/build_profile.h"
#include "record/finalize/source_digests.h"
#include "record/finalize/totals.h"
#include "record/instrument/code_readers.h"
#include "record/instrument/enable_probes.h"
#include "record/instrument/install.h"

#include <inttypes.h>
#include <math.h>

static void note_clocks(struct ledger *ledger)
{
    if (ledger->timings->len && ledger->zone_times->len)
        ledger_note(
            ledger, "two-clocks",
            "A zone's time includes what the timed calls inside it cost, and a timed call's "
            "what the zones inside it cost. For true times, use one at a time.");
}

static void note_missing_driver(const struct recording *recording, struct ledger *ledger)
{
    const struct image *user = NULL;
    for (guint id = 1; id < recording->catalogue.images->len; id++) {
        const struct image *image = recording->catalogue.images->pdata[id];
        if (g_str_has_prefix(image_name(image), "libcuda."))
            return;
        if (!user && image->binary && image_is_intact(image) &&
            (g_str_has_prefix(image_name(image), "libcudart") ||
             (image->is_program && binary_has_section(image->binary, ".nv_fatbin"))))
            user = image;
    }
    if (user && recording->settings.traces_gpu)
        ledger_note(ledger, "gpu-no-driver",
                    "%s has CUDA code, but NVIDIA's driver (libcuda.so.1) was missing or never "
                    "asked for, so nothing ran on a GPU.",
                    image_name(user));
}

static void note_timeline(struct ledger *ledger)
{
    if (ledger->trackless_events)
        ledger_note(ledger, "timeline-limit",
                    "The timeline lacks %" PRId64 " events that came when it was full. Totals are "
                    "still exact; --timeline-limit gives it more room.",
                    ledger->trackless_events);
    if (ledger->lost_events)
        ledger_note(ledger, "timeline-lost",
                    "The timeline lacks %" PRId64 " events that came faster than tare could take "
                    "them. Totals are still exact.",
                    ledger->lost_events);
}

static void note_idle_globs(const struct recording *recording, struct ledger *ledger)
{
    const GPtrArray *images = recording->catalogue.images;
    for (char **glob = recording->options->count_in; glob && *glob; glob++) {
        guint id = 1;
        while (id < images->len && !install_glob_matches(*glob, images->pdata[id]))
            id++;
        if (id == images->len)
            ledger_note(ledger, "idle-glob", "--count-in '%s' matches no file that was loaded.",
                        *glob);
    }
    for (size_t i = 0; recording->settings.timings_offset && recording->options->timed[i]; i++)
        if (!recording->timed_globs_used[i])
            ledger_note(ledger, "idle-glob",
                        "--time '%s' matches no function that is counted and can be timed; it may "
                        "have been inlined, or need --count-in.",
                        recording->options->timed[i]);
        else if (ledger->timings->len == 0)
            ledger_note(ledger, "idle-glob", "--time '%s' timed nothing: no such call returned.",
                        recording->options->timed[i]);
}

static void complete_run(const struct recording *recording, const struct ledger *ledger,
                         struct run *run)
{
    if (recording->watchers.sample_period_ns)
        run->sampler = recording->perf ? "perf" : "timer";
    run->lost_samples = ledger->lost_samples;
    run->cut_stacks = ledger->cut_stacks;
    run->clock_cost_s = ledger->timings->len ? ledger->clock_cost_s : NAN;
    run->has_arcs = recording->settings.arcs_offset != 0;
    run->gives_counts = run->gives_times = true;
    run->job = recording->options->membership.job;
    run->rank_count = recording->rank_count;
}

struct statement statement_take(struct recording *recording, struct run run)
{
    struct statement statement = { run, .own_cpu_before_ns = recording->own_cpu_before_ns,
                                   .processes = g_array_new(false, false, sizeof(struct process)) };
    statement.ledger = ledger_copy(&recording->watchers.ledger);
    for (guint id = 0; id < recording->subjects->len; id++) {
        struct subject *subject = recording->subjects->pdata[id];
        if (subject->watches)
            subject_settle(subject, &statement.ledger);
        g_array_append_val(statement.processes, subject->row);
    }
    totals_reconcile(recording, &statement.ledger, &statement.run);
    note_clocks(&statement.ledger);
    note_missing_driver(recording, &statement.ledger);
    note_timeline(&statement.ledger);
    note_idle_globs(recording, &statement.ledger);
    code_readers_note(recording, &run, &statement.ledger);
    if (causes_are_full(&recording->watchers.causes))
        ledger_note(&statement.ledger, "many-waits",
                    "Threads waited for more different things than tare keeps apart, so later "
                    "waits do not say for what, or who held the lock.");
    statement.causes = g_array_copy(recording->watchers.causes.rows);
    arming_settle(recording, &statement.ledger);
    statement.glossary = glossary_copy(recording->watchers.glossary);
    complete_run(recording, &statement.ledger, &statement.run);

    const struct calltree *tree = &recording->watchers.tree;
    statement.node_count = tree->nodes.count;
    statement.nodes = g_memdup2(tree->nodes.keys, tree->nodes.count * sizeof *statement.nodes);
    return statement;
}

static void copy_rows(const struct statement *statement, struct profile *profile)
{
    struct run run = statement->run;
    const char **run_texts[] = { &run.command, &run.host, &run.ending, &run.sampler, &run.job };
    for (size_t i = 0; i < G_N_ELEMENTS(run_texts); i++)
        *run_texts[i] = profile_text(profile, *run_texts[i]);
    profile_add(profile->runs, &run);

    static const char *const measures[] = { [LEDGER_CPU] = MEASURE_CPU,
                                            [LEDGER_RUNNABLE] = MEASURE_RUNNABLE,
                                            [LEDGER_BLOCKED] = MEASURE_BLOCKED,
                                            [LEDGER_COUNTING] = MEASURE_COUNTING };
    int32_t last_measure = LEDGER_BLOCKED;
    for (guint i = 0; i < statement->ledger.costs->len; i++)
        last_measure = MAX(last_measure, PROFILE_ROW(statement->ledger.costs, cost, i)->measure);
    for (int32_t i = 0; i <= last_measure; i++)
        profile_add(profile->measures, &(struct measure){ profile_text(profile, measures[i]),
                                                          profile_text(profile, "s") });
    for (guint i = 0; i < statement->processes->len; i++) {
        struct process process = g_array_index(statement->processes, struct process, i);
        process.name = profile_text(profile, process.name);
        process.command = profile_text(profile, process.command);
        process.ending = profile_text(profile, process.ending);
        if (run.job) {
            process.host = run.host;
            process.recorded_unix_s = run.started_unix_s;
        }
        profile_add(profile->processes, &process);
    }
    for (guint i = 0; i < statement->ledger.threads->len; i++) {
        struct thread thread = g_array_index(statement->ledger.threads, struct thread, i);
        thread.name = profile_text(profile, thread.name);
        profile_add(profile->threads, &thread);
    }
    for (guint i = 0; i < statement->ledger.notes->len; i++) {
        const struct note *note = &g_array_index(statement->ledger.notes, struct note, i);
        profile_add(profile->notes, &(struct note){ profile_text(profile, note->topic),
                                                    profile_text(profile, note->text) });
    }
}

static void copy_marks(const struct ledger *ledger, struct profile *profile)
{
    GArray *const tables[][2] = {
        { profile->zone_costs, ledger->zone_costs },
        { profile->zone_times, ledger->zone_times },
        { profile->zone_buckets, ledger->zone_buckets },
        { profile->probe_hits, ledger->probe_hits },
        { profile->observations, ledger->observations },
        { profile->gpu_buckets, ledger->gpu_buckets },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_append_vals(tables[i][0], tables[i][1]->data, tables[i][1]->len);
}

struct profile *statement_finish(struct statement *statement, struct names *names)
{
    struct profile *profile = statement->glossary;
    names_resolve(names);
    copy_marks(&statement->ledger, profile);
    copy_rows(statement, profile);
    translation_run(statement, names, profile);
    sources_record(profile);
    PROFILE_ROW(profile->runs, run, 0)->recorder_s +=
        clock_seconds(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - statement->own_cpu_before_ns);
    g_array_unref(statement->causes);
    ledger_clear(&statement->ledger);
    g_array_unref(statement->processes);
    g_free(statement->nodes);
    return profile;
}
