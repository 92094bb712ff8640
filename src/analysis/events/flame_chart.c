#include "analysis/events/flame_chart.h"

/* Frames continue across gaps up to this long. A thread that waits for a core, or that a sample
 * misses, has probably not left them. */
static const int64_t longest_bridge_ns = 20000000;

struct frame {
    const char *name;
    struct span span;
};

static const char *wait_name(const struct profile *profile, int32_t wait)
{
    static const char *const names[] = {
        [WAIT_LOCK] = "[waiting for a lock]", [WAIT_SLEEP] = "[sleeping]",
        [WAIT_IO] = "[waiting for I/O]",      [WAIT_JOIN] = "[waiting to join]",
        [WAIT_GPU] = "[waiting for the GPU]", [WAIT_OTHER] = "[waiting]",
    };
    return names[wait == PROFILE_NONE ? WAIT_OTHER : PROFILE_ROW(profile->waits, wait, wait)->kind];
}

/* Sets `names` to the track's frames, innermost first. */
static void read_stack(const struct profile *profile, const struct track *track, GPtrArray *names)
{
    g_ptr_array_set_size(names, 0);
    if (track->kind == TRACK_WAITS)
        g_ptr_array_add(names, (void *)wait_name(profile, track->wait));
    for (int32_t at = track->node; at != PROFILE_NONE;) {
        const struct node *node = PROFILE_ROW(profile->nodes, node, at);
        g_ptr_array_add(names,
                        (void *)PROFILE_ROW(profile->functions, function, node->function)->name);
        at = node->parent;
    }
}

static struct frame *open_frame(const GArray *frames, const GArray *open, guint depth)
{
    return PROFILE_ROW(frames, frame, g_array_index(open, int32_t, depth));
}

void flame_chart(const struct profile *profile, const GArray *spans, frame_visitor *visit,
                 void *context)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < spans->len; i++) {
        const struct span *span = &g_array_index(spans, struct span, i);
        read_stack(profile, PROFILE_ROW(profile->tracks, track, span->track), names);
        if (i > 0 && span->start_ns - span[-1].end_ns > longest_bridge_ns)
            g_array_set_size(open, 0);
        for (guint depth = 0; depth < names->len; depth++) {
            struct frame frame = { names->pdata[names->len - 1 - depth], *span };
            frame.span.is_wait &= depth + 1 == names->len;
            if (depth < open->len && open_frame(frames, open, depth)->name == frame.name &&
                !frame.span.is_wait) {
                open_frame(frames, open, depth)->span.end_ns = span->end_ns;
                continue;
            }
            g_array_set_size(open, depth);
            g_array_append_vals(open, &(int32_t){ profile_add(frames, &frame) }, 1);
        }
        g_array_set_size(open, names->len);
    }
    for (guint i = 0; i < frames->len; i++)
        visit(context, PROFILE_ROW(frames, frame, i)->name, &PROFILE_ROW(frames, frame, i)->span);
}
