#include "record/finalize/build_profile.h"

#include "profile/measures.h"
#include "record/finalize/function_table.h"
#include "record/finalize/wait_names.h"

struct builder {
    struct profile *profile;
    struct symbolizer *symbolizer;
    struct function_table *functions;
    struct interner files, lines; /* A file's text; a file and a line. */
    struct interner steps;        /* A function and a line. */
    struct interner nodes;        /* A parent and a step, numbered as the profile's nodes. */
    struct wait_names *waits;
    GArray *step_rows; /* Of nodes without their parent. */
    GArray *site_steps;
    uint32_t *first_steps; /* By site: where its steps begin in site_steps, plus one. */
};

static void add_step(struct builder *builder, int32_t function, struct source_position position)
{
    struct node row = { PROFILE_NONE, function, profile_text(builder->profile, position.file),
                        position.line };
    uint32_t file = interner_add(&builder->files, (uintptr_t)row.file);
    uint32_t line = interner_add(&builder->lines, interner_pair(file, row.line));
    uint32_t step = interner_add(&builder->steps, interner_pair((uint32_t)function, line));
    if (step == builder->step_rows->len)
        g_array_append_val(builder->step_rows, row);
    g_array_append_val(builder->site_steps, step);
}

/* The site's function and those inlined there, ending in NO_NODE. */
static const uint32_t *steps_of(struct builder *builder, uint32_t number)
{
    uint32_t *first = &builder->first_steps[number];
    if (*first == 0) {
        *first = builder->site_steps->len + 1;
        struct symbolizer *symbolizer = builder->symbolizer;
        const struct named_site *site =
            &g_array_index(symbolizer->sites, struct named_site, number);
        uint32_t count = symbolizer_binary(symbolizer, site->module) ? site->frame_count : 0;
        const struct source_frame *frames =
            count ? &g_array_index(symbolizer->frames, struct source_frame, site->first_frame)
                  : NULL;
        add_step(builder, function_table_at(builder->functions, site),
                 frames ? frames[0].position : (struct source_position){ 0 });
        for (uint32_t i = 1; i < count; i++)
            add_step(builder, function_table_inlined(builder->functions, site->module, &frames[i]),
                     frames[i].position);
        g_array_append_val(builder->site_steps, (uint32_t){ NO_NODE });
    }
    return &g_array_index(builder->site_steps, uint32_t, *first - 1);
}

static int32_t translate_node(struct builder *builder, int32_t parent, uint32_t site)
{
    GArray *nodes = builder->profile->nodes;
    for (const uint32_t *step = steps_of(builder, site); *step != NO_NODE; step++) {
        struct node row = g_array_index(builder->step_rows, struct node, *step);
        row.parent = parent;
        parent = (int32_t)interner_add(&builder->nodes, interner_pair((uint32_t)parent, *step));
        if ((guint)parent == nodes->len)
            profile_add(nodes, &row);
    }
    return parent;
}

static void want_stack(const struct snapshot *snapshot, int32_t top, int32_t *wanted)
{
    for (uint32_t node = (uint32_t)top; node != NO_NODE && !wanted[node];
         node = snapshot->nodes[node] >> 32)
        wanted[node] = true;
}

/* Returns the profile's node for each of the statement's that something is at or under. */
static int32_t *translate_tree(struct builder *builder, const struct snapshot *snapshot)
{
    int32_t *translated = g_new0(int32_t, snapshot->node_count);
    const struct raw_profile *raw = &snapshot->raw;
    for (guint i = 0; i < raw->costs->len; i++)
        want_stack(snapshot, PROFILE_ROW(raw->costs, cost, i)->node, translated);
    for (guint i = 0; i < raw->tracks->len; i++)
        want_stack(snapshot, PROFILE_ROW(raw->tracks, track, i)->node, translated);
    for (guint i = 0; i < raw->gpu_activities->len; i++)
        want_stack(snapshot, PROFILE_ROW(raw->gpu_activities, gpu_activity, i)->node, translated);
    for (guint i = 0; i < snapshot->waits->len; i++)
        want_stack(snapshot, PROFILE_ROW(snapshot->waits, raw_wait, i)->holder.node, translated);
    for (uint32_t node = 0; node < snapshot->node_count; node++) {
        uint32_t parent = snapshot->nodes[node] >> 32, site = (uint32_t)snapshot->nodes[node];
        if (translated[node])
            translated[node] = translate_node(
                builder, parent == NO_NODE ? PROFILE_NONE : translated[parent], site);
    }
    return translated;
}

/* Addresses on one line become one node, so their costs are merged. */
static void translate_costs(struct builder *builder, const GArray *costs, const int32_t *nodes)
{
    struct profile *profile = builder->profile;
    struct interner places = { 0 };
    guint first = 0; /* Of the costs with this thread and measure, which are adjacent. */
    for (guint i = 0; i < costs->len; i++) {
        const struct cost *raw_row = &g_array_index(costs, struct cost, i);
        if (i > 0 &&
            (raw_row->thread != raw_row[-1].thread || raw_row->measure != raw_row[-1].measure)) {
            interner_clear(&places);
            first = profile->costs->len;
        }
        struct cost cost = { raw_row->thread,
                             nodes[raw_row->node],
                             raw_row->measure,
                             wait_names_wait(builder->waits, raw_row->thread, raw_row->wait),
                             0,
                             0 };
        guint row =
            first + interner_add(&places, interner_pair((uint32_t)cost.node, (uint32_t)cost.wait));
        if (row == profile->costs->len)
            profile_add(profile->costs, &cost);
        g_array_index(profile->costs, struct cost, row).value += raw_row->value;
        g_array_index(profile->costs, struct cost, row).samples += raw_row->samples;
    }
    interner_clear(&places);
}

static int32_t function_at(struct builder *builder, int32_t site)
{
    if (site == PROFILE_NONE)
        return site;
    return function_table_at(builder->functions,
                             &g_array_index(builder->symbolizer->sites, struct named_site, site));
}

static void translate_counts(struct builder *builder, const struct raw_profile *raw)
{
    struct profile *profile = builder->profile;
    for (guint i = 0; i < raw->counts->len; i++) {
        struct count count = g_array_index(raw->counts, struct count, i);
        count.function = function_at(builder, count.function);
        profile_add(profile->counts, &count);
    }
    for (guint i = 0; i < raw->timings->len; i++) {
        struct timing timing = g_array_index(raw->timings, struct timing, i);
        timing.function = function_at(builder, timing.function);
        profile_add(profile->timings, &timing);
    }
    g_array_append_vals(profile->buckets, raw->buckets->data, raw->buckets->len);
}

/* Calls from several places in one function become one arc. */
static void translate_arcs(struct builder *builder, const GArray *raw_arcs)
{
    GArray *arcs = builder->profile->arcs;
    struct interner pairs = { 0 };
    guint first = 0; /* Of this thread's. */
    for (guint i = 0; i < raw_arcs->len; i++) {
        const struct arc *raw_row = &g_array_index(raw_arcs, struct arc, i);
        if (i > 0 && raw_row->thread != raw_row[-1].thread) {
            interner_clear(&pairs);
            first = arcs->len;
        }
        struct arc arc = { raw_row->thread, function_at(builder, raw_row->caller),
                           function_at(builder, raw_row->callee), 0 };
        guint row =
            first + interner_add(&pairs, interner_pair((uint32_t)arc.caller, (uint32_t)arc.callee));
        if (row == arcs->len)
            profile_add(arcs, &arc);
        g_array_index(arcs, struct arc, row).calls += raw_row->calls;
    }
    interner_clear(&pairs);
}

static void translate_tracks(struct builder *builder, const struct raw_profile *raw,
                             const int32_t *nodes)
{
    struct profile *profile = builder->profile;
    for (guint i = 0; i < raw->tracks->len; i++) {
        struct track track = g_array_index(raw->tracks, struct track, i);
        track.node = track.node == PROFILE_NONE ? PROFILE_NONE : nodes[track.node];
        track.wait = wait_names_wait(builder->waits, track.thread, track.wait);
        track.function = function_at(builder, track.function);
        profile_add(profile->tracks, &track);
    }
    for (guint i = 0; i < raw->chunks->len; i++) {
        struct chunk chunk = g_array_index(raw->chunks, struct chunk, i);
        chunk.events = profile_blob(profile, chunk.events);
        profile_add(profile->chunks, &chunk);
    }
}

/* A device's work is also a leaf of the stack that launched it, in a measure of its own. */
static void add_gpu_costs(struct profile *profile)
{
    struct interner work_names = { 0 }, leaves = { 0 };
    guint first_function = profile->functions->len, first_node = profile->nodes->len;
    int32_t measure = PROFILE_NONE;
    for (guint i = 0; i < profile->gpu_activities->len; i++) {
        const struct gpu_activity *work = PROFILE_ROW(profile->gpu_activities, gpu_activity, i);
        if (work->device == PROFILE_NONE || work->n == 0)
            continue;
        if (measure == PROFILE_NONE)
            measure = profile_measure(profile, MEASURE_GPU);
        guint function = first_function + interner_add(&work_names, (uintptr_t)work->name);
        if (function == profile->functions->len)
            profile_add(profile->functions,
                        &(struct function){
                            work->name, .module = PROFILE_NONE, .addr = PROFILE_NONE,
                            .group = profile_text(profile, "gpu"), .kind = FUNCTION_MARKER });
        guint node =
            first_node + interner_add(&leaves, interner_pair((uint32_t)work->node, function));
        if (node == profile->nodes->len)
            profile_add(profile->nodes,
                        &(struct node){ work->node, .function = (int32_t)function });
        profile_add(profile->costs,
                    &(struct cost){ work->thread, (int32_t)node, measure, PROFILE_NONE,
                                    (double)work->n * work->mean_s, work->n });
    }
    interner_clear(&work_names);
    interner_clear(&leaves);
}

static void translate_gpu(struct profile *profile, const struct raw_profile *raw,
                          const int32_t *nodes)
{
    for (guint i = 0; i < raw->gpu_devices->len; i++) {
        struct gpu_device device = *PROFILE_ROW(raw->gpu_devices, gpu_device, i);
        device.interface = profile_text(profile, device.interface);
        device.name = profile_text(profile, device.name);
        profile_add(profile->gpu_devices, &device);
    }
    for (guint i = 0; i < raw->gpu_activities->len; i++) {
        struct gpu_activity activity = *PROFILE_ROW(raw->gpu_activities, gpu_activity, i);
        activity.node = nodes[activity.node];
        activity.name = profile_text(profile, activity.name);
        activity.grid = profile_text(profile, activity.grid);
        activity.block = profile_text(profile, activity.block);
        profile_add(profile->gpu_activities, &activity);
    }
    add_gpu_costs(profile);
}

void build_profile(const struct snapshot *snapshot, struct symbolizer *symbolizer,
                   struct profile *profile)
{
    struct builder builder = {
        profile,
        symbolizer,
        function_table_new(profile, symbolizer, (time_t)snapshot->run.started_unix_s - 1),
        .step_rows = g_array_new(false, false, sizeof(struct node)),
        .site_steps = g_array_new(false, false, sizeof(uint32_t)),
        .first_steps = g_new0(uint32_t, symbolizer->sites->len),
    };
    g_autofree int32_t *nodes = translate_tree(&builder, snapshot);
    builder.waits = wait_names_new(snapshot, symbolizer, profile, nodes);
    translate_costs(&builder, snapshot->raw.costs, nodes);
    translate_counts(&builder, &snapshot->raw);
    translate_arcs(&builder, snapshot->raw.arcs);
    translate_tracks(&builder, &snapshot->raw, nodes);
    function_table_finish(builder.functions);
    translate_gpu(profile, &snapshot->raw, nodes);
    interner_clear(&builder.files);
    interner_clear(&builder.lines);
    interner_clear(&builder.steps);
    interner_clear(&builder.nodes);
    wait_names_free(builder.waits);
    g_array_unref(builder.step_rows);
    g_array_unref(builder.site_steps);
    g_free(builder.first_steps);
}
