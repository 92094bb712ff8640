#include "formats/callgrind/callgrind_totals.h"

#include "analysis/calls/cycles.h"

#include <math.h>

static int32_t *find_cycles(const struct profile *profile)
{
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    for (guint i = 0; i < profile->stated->len; i++) {
        const struct stated *arc = PROFILE_ROW(profile->stated, stated, i);
        profile_add(edges, &(struct edge){ arc->caller, arc->function });
    }
    return cycles_find(edges, profile->functions->len, &(int32_t){ 0 });
}

void callgrind_add_totals(struct profile_builder *builder)
{
    struct profile *profile = builder_profile(builder);
    size_t count = profile->functions->len, measures = profile->measures->len;
    builder_run(builder)->is_flat = true;
    if (count == 0)
        return;
    g_autofree int32_t *cycles = find_cycles(profile);

    g_autofree double *totals = g_new0(double, count *measures);
    for (guint i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        totals[PROFILE_ROW(profile->nodes, node, cost->node)->function * measures +
               cost->measure] += cost->value;
    }
    for (guint i = 0; i < profile->stated->len; i++) {
        const struct stated *arc = PROFILE_ROW(profile->stated, stated, i);
        if (arc->caller != arc->function)
            totals[arc->caller * measures + arc->measure] += arc->total;
    }
    for (size_t i = 0; i < count * measures && !builder_is_full(builder); i++) {
        builder_add_stated(builder, (struct stated){ 0, (int32_t)(i % measures),
                                                     (int32_t)(i / measures), PROFILE_NONE, NAN,
                                                     cycles[i / measures] ? NAN : totals[i], NAN });
        if (cycles[i / measures])
            builder_note(
                builder, "cycles",
                "The file cannot tell the totals of functions that call each other in a cycle.");
    }
}
