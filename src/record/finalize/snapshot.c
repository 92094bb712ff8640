#include "record/finalize/snapshot.h"

#include "profile/measures.h"
#include "record/clock.h"
#include "record/finalize/build_profile.h"
#include "record/finalize/source_digests.h"
#include "record/finalize/totals.h"
#include "record/instrument/code_readers.h"
#include "record/instrument/enable_probes.h"
#include "record/instrument/install.h"

#include <inttypes.h>
#include <math.h>

static void note_clocks(struct raw_profile *raw)
{
    if (raw->timings->len && raw->zone_times->len)
        raw_profile_note(
            raw, "two-clocks",
            "A zone's time includes what the timed calls inside it cost, and a timed call's "
            "what the zones inside it cost. For true times, use one at a time.");
}

static void note_missing_driver(const struct session *session, struct raw_profile *raw)
{
    const struct module_file *user = NULL;
    for (guint id = 1; id < session->module_table.modules->len; id++) {
        const struct module_file *module = session->module_table.modules->pdata[id];
        if (g_str_has_prefix(module_name(module), "libcuda."))
            return;
        if (!user && module->binary && module_is_intact(module) &&
            (g_str_has_prefix(module_name(module), "libcudart") ||
             (module->is_program && binary_has_section(module->binary, ".nv_fatbin"))))
            user = module;
    }
    if (user && session->settings.traces_gpu)
        raw_profile_note(
            raw, "gpu-no-driver",
            "%s has CUDA code, but NVIDIA's driver (libcuda.so.1) was missing or never "
            "asked for, so nothing ran on a GPU.",
            module_name(user));
}

static void note_timeline(struct raw_profile *raw)
{
    if (raw->trackless_events)
        raw_profile_note(raw, "timeline-limit",
                         "The timeline lacks %" PRId64
                         " events that came when it was full. Totals are "
                         "still exact; --timeline-limit gives it more room.",
                         raw->trackless_events);
    if (raw->lost_events)
        raw_profile_note(raw, "timeline-lost",
                         "The timeline lacks %" PRId64
                         " events that came faster than tare could take "
                         "them. Totals are still exact.",
                         raw->lost_events);
}

static void note_idle_globs(const struct session *session, struct raw_profile *raw)
{
    const GPtrArray *modules = session->module_table.modules;
    for (char **glob = session->options->count_in; glob && *glob; glob++) {
        guint id = 1;
        while (id < modules->len && !install_glob_matches(*glob, modules->pdata[id]))
            id++;
        if (id == modules->len)
            raw_profile_note(raw, "idle-glob", "--count-in '%s' matches no file that was loaded.",
                             *glob);
    }
    for (size_t i = 0; session->settings.timings_offset && session->options->timed[i]; i++)
        if (!session->timed_globs_used[i])
            raw_profile_note(
                raw, "idle-glob",
                "--time '%s' matches no function that is counted and can be timed; it may "
                "have been inlined, or need --count-in.",
                session->options->timed[i]);
        else if (raw->timings->len == 0)
            raw_profile_note(raw, "idle-glob", "--time '%s' timed nothing: no such call returned.",
                             session->options->timed[i]);
}

static void complete_run(const struct session *session, const struct raw_profile *raw,
                         struct run *run)
{
    if (session->recording.sample_period_ns)
        run->sampler = session->perf ? "perf" : "timer";
    run->lost_samples = raw->lost_samples;
    run->cut_stacks = raw->cut_stacks;
    run->clock_cost_s = raw->timings->len ? raw->clock_cost_s : NAN;
    run->has_arcs = session->settings.arcs_offset != 0;
    run->gives_counts = run->gives_times = true;
    run->job = session->options->rank_env.job;
    run->rank_count = session->rank_count;
}

struct snapshot snapshot_take(struct session *session, struct run run)
{
    struct snapshot snapshot = { run, .own_cpu_before_ns = session->own_cpu_before_ns,
                                 .processes = g_array_new(false, false, sizeof(struct process)) };
    snapshot.raw = raw_profile_copy(&session->recording.raw);
    for (guint id = 0; id < session->processes->len; id++) {
        struct traced_process *process = session->processes->pdata[id];
        if (process->threads)
            process_flush(process, &snapshot.raw);
        g_array_append_val(snapshot.processes, process->row);
    }
    totals_reconcile(session, &snapshot.raw, &snapshot.run);
    note_clocks(&snapshot.raw);
    note_missing_driver(session, &snapshot.raw);
    note_timeline(&snapshot.raw);
    note_idle_globs(session, &snapshot.raw);
    code_readers_note(session, &run, &snapshot.raw);
    if (wait_table_is_full(&session->recording.waits))
        raw_profile_note(&snapshot.raw, "many-waits",
                         "Threads waited for more different things than tare keeps apart, so later "
                         "waits do not say for what, or who held the lock.");
    snapshot.waits = g_array_copy(session->recording.waits.rows);
    list_wanted_probes(session, &snapshot.raw);
    snapshot.registry = zone_registry_copy(session->recording.registry);
    complete_run(session, &snapshot.raw, &snapshot.run);

    const struct calltree *tree = &session->recording.tree;
    snapshot.node_count = tree->nodes.count;
    snapshot.nodes = g_memdup2(tree->nodes.keys, tree->nodes.count * sizeof *snapshot.nodes);
    return snapshot;
}

static void copy_rows(const struct snapshot *snapshot, struct profile *profile)
{
    struct run run = snapshot->run;
    const char **run_texts[] = { &run.command, &run.host, &run.ending, &run.sampler, &run.job };
    for (size_t i = 0; i < G_N_ELEMENTS(run_texts); i++)
        *run_texts[i] = profile_text(profile, *run_texts[i]);
    profile_add(profile->runs, &run);

    static const char *const measures[] = { [RAW_CPU] = MEASURE_CPU,
                                            [RAW_RUNNABLE] = MEASURE_RUNNABLE,
                                            [RAW_BLOCKED] = MEASURE_BLOCKED,
                                            [RAW_COUNTING] = MEASURE_COUNTING };
    int32_t last_measure = RAW_BLOCKED;
    for (guint i = 0; i < snapshot->raw.costs->len; i++)
        last_measure = MAX(last_measure, PROFILE_ROW(snapshot->raw.costs, cost, i)->measure);
    for (int32_t i = 0; i <= last_measure; i++)
        profile_measure(profile, measures[i]);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        struct process process = g_array_index(snapshot->processes, struct process, i);
        process.name = profile_text(profile, process.name);
        process.command = profile_text(profile, process.command);
        process.ending = profile_text(profile, process.ending);
        if (run.job) {
            process.host = run.host;
            process.recorded_unix_s = run.started_unix_s;
        }
        profile_add(profile->processes, &process);
    }
    for (guint i = 0; i < snapshot->raw.threads->len; i++) {
        struct thread thread = g_array_index(snapshot->raw.threads, struct thread, i);
        thread.name = profile_text(profile, thread.name);
        profile_add(profile->threads, &thread);
    }
    for (guint i = 0; i < snapshot->raw.notes->len; i++) {
        const struct note *note = &g_array_index(snapshot->raw.notes, struct note, i);
        profile_add(profile->notes, &(struct note){ profile_text(profile, note->topic),
                                                    profile_text(profile, note->text) });
    }
}

static void copy_zones(const struct raw_profile *raw, struct profile *profile)
{
    GArray *const tables[][2] = {
        { profile->zone_costs, raw->zone_costs },     { profile->zone_times, raw->zone_times },
        { profile->zone_buckets, raw->zone_buckets }, { profile->probe_hits, raw->probe_hits },
        { profile->observations, raw->observations }, { profile->gpu_buckets, raw->gpu_buckets },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_append_vals(tables[i][0], tables[i][1]->data, tables[i][1]->len);
}

struct profile *snapshot_finish(struct snapshot *snapshot, struct symbolizer *symbolizer)
{
    struct profile *profile = snapshot->registry;
    symbolizer_resolve(symbolizer);
    copy_zones(&snapshot->raw, profile);
    copy_rows(snapshot, profile);
    build_profile(snapshot, symbolizer, profile);
    source_digests_record(profile);
    PROFILE_ROW(profile->runs, run, 0)->recorder_s +=
        clock_seconds(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - snapshot->own_cpu_before_ns);
    g_array_unref(snapshot->waits);
    raw_profile_clear(&snapshot->raw);
    g_array_unref(snapshot->processes);
    g_free(snapshot->nodes);
    return profile;
}
