#include "record/finalize/build_profile.h"

#include "record/finalize/function_table.h"
#include "record/finalize/wait_names.h"

struct translation {
    struct profile *profile;
    struct names *names;
    struct functions *functions;
    struct index files, lines; /* A file's text; a file and a line. */
    struct index steps;        /* A function and a line. */
    struct index nodes;        /* A parent and a step, numbered as the profile's nodes. */
    struct cause_names *waits;
    GArray *step_rows; /* Of nodes without their parent. */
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

static void want_stack(const struct statement *statement, int32_t top, int32_t *wanted)
{
    for (uint32_t node = (uint32_t)top; node != NO_NODE && !wanted[node];
         node = statement->nodes[node] >> 32)
        wanted[node] = true;
}

/* Returns the profile's node for each of the statement's that something is at or under. */
static int32_t *translate_tree(struct translation *translation, const struct statement *statement)
{
    int32_t *translated = g_new0(int32_t, statement->node_count);
    const struct ledger *ledger = &statement->ledger;
    for (guint i = 0; i < ledger->costs->len; i++)
        want_stack(statement, PROFILE_ROW(ledger->costs, cost, i)->node, translated);
    for (guint i = 0; i < ledger->tracks->len; i++)
        want_stack(statement, PROFILE_ROW(ledger->tracks, track, i)->node, translated);
    for (guint i = 0; i < ledger->gpu_activities->len; i++)
        want_stack(statement, PROFILE_ROW(ledger->gpu_activities, gpu_activity, i)->node,
                   translated);
    for (guint i = 0; i < statement->causes->len; i++)
        want_stack(statement, PROFILE_ROW(statement->causes, cause, i)->holder.node, translated);
    for (uint32_t node = 0; node < statement->node_count; node++) {
        uint32_t parent = statement->nodes[node] >> 32, site = (uint32_t)statement->nodes[node];
        if (translated[node])
            translated[node] = translate_node(
                translation, parent == NO_NODE ? PROFILE_NONE : translated[parent], site);
    }
    return translated;
}

/* Addresses on one line become one node, so their costs are merged. */
static void translate_costs(struct translation *translation, const GArray *costs,
                            const int32_t *nodes)
{
    struct profile *profile = translation->profile;
    struct index places = { 0 };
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
                             cause_names_wait(translation->waits, raw->thread, raw->wait),
                             0,
                             0 };
        guint row =
            first + index_add(&places, index_pair((uint32_t)cost.node, (uint32_t)cost.wait));
        if (row == profile->costs->len)
            profile_add(profile->costs, &cost);
        g_array_index(profile->costs, struct cost, row).value += raw->value;
        g_array_index(profile->costs, struct cost, row).samples += raw->samples;
    }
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

static void translate_tracks(struct translation *translation, const struct ledger *ledger,
                             const int32_t *nodes)
{
    struct profile *profile = translation->profile;
    for (guint i = 0; i < ledger->tracks->len; i++) {
        struct track track = g_array_index(ledger->tracks, struct track, i);
        track.node = track.node == PROFILE_NONE ? PROFILE_NONE : nodes[track.node];
        track.wait = cause_names_wait(translation->waits, track.thread, track.wait);
        track.function = function_at(translation, track.function);
        profile_add(profile->tracks, &track);
    }
    for (guint i = 0; i < ledger->chunks->len; i++) {
        struct chunk chunk = g_array_index(ledger->chunks, struct chunk, i);
        chunk.events = profile_blob(profile, chunk.events);
        profile_add(profile->chunks, &chunk);
    }
}

/* A device's work is also a leaf of the stack that launched it, in a measure of its own. */
static void add_gpu_costs(struct profile *profile)
{
    struct index names = { 0 }, leaves = { 0 };
    guint first_function = profile->functions->len, first_node = profile->nodes->len;
    int32_t measure = PROFILE_NONE;
    for (guint i = 0; i < profile->gpu_activities->len; i++) {
        const struct gpu_activity *work = PROFILE_ROW(profile->gpu_activities, gpu_activity, i);
        if (work->device == PROFILE_NONE || work->n == 0)
            continue;
        if (measure == PROFILE_NONE)
            measure = profile_add(profile->measures,
                                  &(struct measure){ profile_text(profile, MEASURE_GPU),
                                                     profile_text(profile, "s") });
        guint function = first_function + index_add(&names, (uintptr_t)work->name);
        if (function == profile->functions->len)
            profile_add(profile->functions,
                        &(struct function){
                            work->name, .module = PROFILE_NONE, .addr = PROFILE_NONE,
                            .group = profile_text(profile, "gpu"), .kind = FUNCTION_MARKER });
        guint node = first_node + index_add(&leaves, index_pair((uint32_t)work->node, function));
        if (node == profile->nodes->len)
            profile_add(profile->nodes,
                        &(struct node){ work->node, .function = (int32_t)function });
        profile_add(profile->costs,
                    &(struct cost){ work->thread, (int32_t)node, measure, PROFILE_NONE,
                                    (double)work->n * work->mean_s, work->n });
    }
    index_clear(&names);
    index_clear(&leaves);
}

static void translate_gpu(struct profile *profile, const struct ledger *ledger,
                          const int32_t *nodes)
{
    for (guint i = 0; i < ledger->gpu_devices->len; i++) {
        struct gpu_device device = *PROFILE_ROW(ledger->gpu_devices, gpu_device, i);
        device.interface = profile_text(profile, device.interface);
        device.name = profile_text(profile, device.name);
        profile_add(profile->gpu_devices, &device);
    }
    for (guint i = 0; i < ledger->gpu_activities->len; i++) {
        struct gpu_activity activity = *PROFILE_ROW(ledger->gpu_activities, gpu_activity, i);
        activity.node = nodes[activity.node];
        activity.name = profile_text(profile, activity.name);
        activity.grid = profile_text(profile, activity.grid);
        activity.block = profile_text(profile, activity.block);
        profile_add(profile->gpu_activities, &activity);
    }
    add_gpu_costs(profile);
}

void translation_run(const struct statement *statement, struct names *names,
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
    translation.waits = cause_names_new(statement, names, profile, nodes);
    translate_costs(&translation, statement->ledger.costs, nodes);
    translate_counts(&translation, &statement->ledger);
    translate_arcs(&translation, statement->ledger.arcs);
    translate_tracks(&translation, &statement->ledger, nodes);
    functions_finish(translation.functions);
    translate_gpu(profile, &statement->ledger, nodes);
    index_clear(&translation.files);
    index_clear(&translation.lines);
    index_clear(&translation.steps);
    index_clear(&translation.nodes);
    cause_names_free(translation.waits);
    g_array_unref(translation.step_rows);
    g_array_unref(translation.site_steps);
    g_free(translation.first_steps);
}
