#include "record/statement.h"

#include "record/clock.h"
#include "record/functions.h"
#include "record/install.h"
#include "record/waits.h"

#include <math.h>

/* What one counted call and one sample add, as `make bench` measures them. */
static const double count_cost_s = 0.3e-9, sample_cost_s = 6e-6;

static void note_bias(const struct recording *recording, struct ledger *ledger)
{
    double cpu_s = 0, biased_s = clock_seconds(ledger->biased_cpu_ns);
    for (guint i = 0; i < ledger->threads->len; i++)
        cpu_s += g_array_index(ledger->threads, struct thread, i).cpu_s;
    if (biased_s > cpu_s / 20)
        ledger_note(ledger, "tick-bias",
                    "Threads with %.0f%% of the CPU time got too few or too many samples for it, "
                    "as happens when they wake in step with the kernel's tick. Their totals are "
                    "right, but not its division; --rate 1000 samples without this bias.",
                    100 * biased_s / cpu_s);
    if (recording->perf && !perf_sees_kernel(recording->perf))
        ledger_note(ledger, "no-kernel-time",
                    "The perf ring may not sample the kernel, so system time is unsampled.");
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
    double calls = 0;
    for (guint i = 0; i < ledger->counts->len; i++)
        calls += (double)g_array_index(ledger->counts, struct count, i).calls;
    run->wall_s -= clock_seconds(recording->first_hold_ns);
    if (recording->watchers.sample_period_ns)
        run->sampler = recording->perf ? "perf" : "timer";
    run->lost_samples = ledger->lost_samples;
    run->cut_stacks = ledger->cut_stacks;
    run->count_cost_s = count_cost_s;
    run->overhead_s = calls * count_cost_s + (double)ledger->samples * sample_cost_s;
    for (guint i = 0; i < ledger->timings->len; i++)
        run->overhead_s +=
            (double)g_array_index(ledger->timings, struct timing, i).n * ledger->clock_cost_s;
    run->overhead_s += clock_seconds(recording->later_holds_ns);
    run->clock_cost_s = ledger->timings->len ? ledger->clock_cost_s : NAN;
    run->has_arcs = recording->settings.arcs_offset != 0;
    run->gives_counts = run->gives_times = true;
}

struct statement statement_take(struct recording *recording, struct run run)
{
    struct statement statement = { run,
                                   .processes = g_array_new(false, false, sizeof(struct process)) };
    statement.ledger = ledger_copy(&recording->watchers.ledger);
    for (guint id = 0; id < recording->subjects->len; id++) {
        struct subject *subject = recording->subjects->pdata[id];
        if (subject->watches)
            subject_settle(subject, &statement.ledger);
        g_array_append_val(statement.processes, subject->row);
    }
    note_bias(recording, &statement.ledger);
    note_idle_globs(recording, &statement.ledger);
    complete_run(recording, &statement.ledger, &statement.run);

    const struct calltree *tree = &recording->watchers.tree;
    statement.node_count = tree->nodes.count;
    statement.nodes = g_memdup2(tree->nodes.keys, tree->nodes.count * sizeof *statement.nodes);
    return statement;
}

/* Turns the tree of addresses into one of functions and lines. */
struct translation {
    struct profile *profile;
    struct names *names;
    struct functions *functions;
    struct index files, lines; /* A file's text; a file and a line. */
    struct index steps;        /* A function and a line. */
    struct index nodes;        /* A parent and a step, numbered as the profile's nodes. */
    GArray *step_rows;         /* Of nodes without their parent. */
    GArray *site_steps;
    uint32_t *first_steps; /* By site: where its steps begin in site_steps, plus one. */
};

static void add_step(struct translation *translation, int32_t function, struct source_place place)
{
    struct node row = { PROFILE_NONE, function, profile_text(translation->profile, place.file),
                        place.line };
    uint32_t file = index_add(&translation->files, (uintptr_t)row.file);
    uint32_t line = index_add(&translation->lines, index_pair(file, row.line));
    uint32_t step = index_add(&translation->steps, index_pair((uint32_t)function, line));
    if (step == translation->step_rows->len)
        g_array_append_val(translation->step_rows, row);
    g_array_append_val(translation->site_steps, step);
}

/* The site's function and those inlined there, ending in NO_NODE. */
static const uint32_t *steps_of(struct translation *translation, uint32_t number)
{
    uint32_t *first = &translation->first_steps[number];
    if (*first == 0) {
        *first = translation->site_steps->len + 1;
        struct names *names = translation->names;
        const struct named_site *site = &g_array_index(names->sites, struct named_site, number);
        uint32_t count = names_binary(names, site->image) ? site->frame_count : 0;
        const struct source_frame *frames =
            count ? &g_array_index(names->frames, struct source_frame, site->first_frame) : NULL;
        add_step(translation, functions_at(translation->functions, site),
                 frames ? frames[0].place : (struct source_place){ 0 });
        for (uint32_t i = 1; i < count; i++)
            add_step(translation,
                     functions_inlined(translation->functions, site->image, &frames[i]),
                     frames[i].place);
        g_array_append_val(translation->site_steps, (uint32_t){ NO_NODE });
    }
    return &g_array_index(translation->site_steps, uint32_t, *first - 1);
}

static int32_t translate_node(struct translation *translation, int32_t parent, uint32_t site)
{
    GArray *nodes = translation->profile->nodes;
    for (const uint32_t *step = steps_of(translation, site); *step != NO_NODE; step++) {
        struct node row = g_array_index(translation->step_rows, struct node, *step);
        row.parent = parent;
        parent = (int32_t)index_add(&translation->nodes, index_pair((uint32_t)parent, *step));
        if ((guint)parent == nodes->len)
            profile_add(nodes, &row);
    }
    return parent;
}

/* Returns the profile's node for each of the statement's that has a cost at or under it. */
static int32_t *translate_tree(struct translation *translation, const struct statement *statement)
{
    int32_t *translated = g_new0(int32_t, statement->node_count);
    for (guint i = 0; i < statement->ledger.costs->len; i++) {
        uint32_t node = (uint32_t)g_array_index(statement->ledger.costs, struct cost, i).node;
        for (; node != NO_NODE && !translated[node]; node = statement->nodes[node] >> 32)
            translated[node] = true;
    }
    for (uint32_t node = 0; node < statement->node_count; node++) {
        uint32_t parent = statement->nodes[node] >> 32, site = (uint32_t)statement->nodes[node];
        if (translated[node])
            translated[node] = translate_node(
                translation, parent == NO_NODE ? PROFILE_NONE : translated[parent], site);
    }
    return translated;
}

static int32_t translate_wait(struct profile *profile, struct index *waits, int32_t wait)
{
    if (wait == PROFILE_NONE)
        return wait;
    uint32_t number = index_add(waits, (uint64_t)wait);
    if (number == profile->waits->len) {
        struct wait row = waits_describe(wait);
        row.call = profile_text(profile, row.call);
        profile_add(profile->waits, &row);
    }
    return (int32_t)number;
}

/* Addresses on one line become one node, so their costs are merged. */
static void translate_costs(struct profile *profile, const GArray *costs, const int32_t *nodes)
{
    struct index waits = { 0 }, places = { 0 };
    guint first = 0; /* Of the costs with this thread and measure, which are adjacent. */
    for (guint i = 0; i < costs->len; i++) {
        const struct cost *raw = &g_array_index(costs, struct cost, i);
        if (i > 0 && (raw->thread != raw[-1].thread || raw->measure != raw[-1].measure)) {
            index_clear(&places);
            first = profile->costs->len;
        }
        struct cost cost = { raw->thread,
                             nodes[raw->node],
                             raw->measure,
                             translate_wait(profile, &waits, raw->wait),
                             0,
                             0 };
        guint row =
            first + index_add(&places, index_pair((uint32_t)cost.node, (uint32_t)cost.wait));
        if (row == profile->costs->len)
            profile_add(profile->costs, &cost);
        g_array_index(profile->costs, struct cost, row).value += raw->value;
        g_array_index(profile->costs, struct cost, row).samples += raw->samples;
    }
    index_clear(&waits);
    index_clear(&places);
}

static int32_t function_at(struct translation *translation, int32_t site)
{
    if (site == PROFILE_NONE)
        return site;
    return functions_at(translation->functions,
                        &g_array_index(translation->names->sites, struct named_site, site));
}

static void translate_counts(struct translation *translation, const struct ledger *ledger)
{
    struct profile *profile = translation->profile;
    for (guint i = 0; i < ledger->counts->len; i++) {
        struct count count = g_array_index(ledger->counts, struct count, i);
        count.function = function_at(translation, count.function);
        profile_add(profile->counts, &count);
    }
    for (guint i = 0; i < ledger->timings->len; i++) {
        struct timing timing = g_array_index(ledger->timings, struct timing, i);
        timing.function = function_at(translation, timing.function);
        profile_add(profile->timings, &timing);
    }
    g_array_append_vals(profile->buckets, ledger->buckets->data, ledger->buckets->len);
}

/* Calls from several places in one function become one arc. */
static void translate_arcs(struct translation *translation, const GArray *raw_arcs)
{
    GArray *arcs = translation->profile->arcs;
    struct index pairs = { 0 };
    guint first = 0; /* Of this thread's. */
    for (guint i = 0; i < raw_arcs->len; i++) {
        const struct arc *raw = &g_array_index(raw_arcs, struct arc, i);
        if (i > 0 && raw->thread != raw[-1].thread) {
            index_clear(&pairs);
            first = arcs->len;
        }
        struct arc arc = { raw->thread, function_at(translation, raw->caller),
                           function_at(translation, raw->callee), 0 };
        guint row =
            first + index_add(&pairs, index_pair((uint32_t)arc.caller, (uint32_t)arc.callee));
        if (row == arcs->len)
            profile_add(arcs, &arc);
        g_array_index(arcs, struct arc, row).calls += raw->calls;
    }
    index_clear(&pairs);
}

static void translate(const struct statement *statement, struct names *names,
                      struct profile *profile)
{
    struct translation translation = {
        profile,
        names,
        functions_new(profile, names, (time_t)statement->run.started_unix_s - 1),
        .step_rows = g_array_new(false, false, sizeof(struct node)),
        .site_steps = g_array_new(false, false, sizeof(uint32_t)),
        .first_steps = g_new0(uint32_t, names->sites->len),
    };
    g_autofree int32_t *nodes = translate_tree(&translation, statement);
    translate_costs(profile, statement->ledger.costs, nodes);
    translate_counts(&translation, &statement->ledger);
    translate_arcs(&translation, statement->ledger.arcs);
    functions_finish(translation.functions);
    index_clear(&translation.files);
    index_clear(&translation.lines);
    index_clear(&translation.steps);
    index_clear(&translation.nodes);
    g_array_unref(translation.step_rows);
    g_array_unref(translation.site_steps);
    g_free(translation.first_steps);
}

static void copy_rows(const struct statement *statement, struct profile *profile)
{
    struct run run = statement->run;
    const char **run_texts[] = { &run.command, &run.host, &run.ending, &run.sampler };
    for (size_t i = 0; i < G_N_ELEMENTS(run_texts); i++)
        *run_texts[i] = profile_text(profile, *run_texts[i]);
    profile_add(profile->runs, &run);

    static const char *const measures[] = { [LEDGER_CPU] = MEASURE_CPU,
                                            [LEDGER_RUNNABLE] = MEASURE_RUNNABLE,
                                            [LEDGER_BLOCKED] = MEASURE_BLOCKED };
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        profile_add(profile->measures, &(struct measure){ profile_text(profile, measures[i]),
                                                          profile_text(profile, "s") });
    for (guint i = 0; i < statement->processes->len; i++) {
        struct process process = g_array_index(statement->processes, struct process, i);
        process.name = profile_text(profile, process.name);
        process.command = profile_text(profile, process.command);
        process.ending = profile_text(profile, process.ending);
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

struct profile *statement_finish(struct statement *statement, struct names *names)
{
    struct profile *profile = profile_new();
    names_resolve(names);
    copy_rows(statement, profile);
    translate(statement, names, profile);
    ledger_clear(&statement->ledger);
    g_array_unref(statement->processes);
    g_free(statement->nodes);
    return profile;
}
