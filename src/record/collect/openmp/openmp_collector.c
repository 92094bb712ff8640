/* openmp_collector: adds each thread's sums for OpenMP's parallel regions to the profile (see
 * channel/openmp.h). What the threads did in a region is known from their samples. */
#include "record/clock.h"
#include "record/target/process.h"

struct openmp_state {
    GArray *before; /* Of struct region_sums, as they were when the window opened; or NULL. */
};

static struct openmp_state *state_of(const struct traced_thread *thread)
{
    return COLLECTOR_STATE(openmp, thread);
}

/* Returns a copy of the thread's sums, in which a call that has not ended counts until now_ns. */
static GArray *read_sums(const struct traced_thread *thread, uint64_t now_ns)
{
    GArray *all = g_array_new(false, false, sizeof(struct region_sums));
    uint32_t count = thread->page ? thread->page->region_count : 0;
    for (uint32_t i = 0; i < MIN(count, MAX_REGIONS_PER_THREAD); i++) {
        struct region_sums sums = thread->page->regions[i];
        uint64_t open_ns =
            sums.started_ns && sums.started_ns < now_ns ? now_ns - sums.started_ns : 0;
        sums.wall_ns += open_ns;
        sums.team_ns += open_ns * sums.team_size;
        g_array_append_val(all, sums);
    }
    return all;
}

static void clear(struct traced_thread *thread)
{
    g_clear_pointer(&state_of(thread)->before, g_array_unref);
}

static void reset(struct traced_thread *thread)
{
    clear(thread);
    state_of(thread)->before = read_sums(thread, (uint64_t)thread->polled_ns);
}

/* The program can overwrite the sums, so they may have gone back. */
static int64_t growth(uint64_t before, uint64_t after)
{
    return MAX((int64_t)(after - before), 0);
}

static void flush(struct traced_thread *thread, G_GNUC_UNUSED struct thread *row,
                  struct raw_profile *raw)
{
    const GArray *earlier = state_of(thread)->before;
    g_autoptr(GArray) all = read_sums(thread, (uint64_t)thread->polled_ns);
    for (guint i = 0; i < all->len; i++) {
        const struct region_sums *sums = PROFILE_ROW(all, region_sums, i);
        struct region_sums before = { 0 };
        if (earlier && i < earlier->len)
            before = *PROFILE_ROW(earlier, region_sums, i);
        struct unwind_code body;
        if (!address_space_find_code(thread->space, sums->module_map, sums->body, &body))
            continue;
        profile_add(
            raw->rows->region_times,
            &(struct region_time){
                .thread = (int32_t)raw->rows->threads->len,
                .function = (int32_t)calltree_site(&thread->recording->tree, body.owner, body.addr),
                .calls = growth(before.calls, sums->calls),
                .starts = growth(before.starts, sums->starts),
                .wall_s = clock_seconds(growth(before.wall_ns, sums->wall_ns)),
                .team_s = clock_seconds(growth(before.team_ns, sums->team_ns)),
            });
    }
}

const struct collector openmp_collector = {
    .thread_state_bytes = sizeof(struct openmp_state),
    .reset = reset,
    .flush = flush,
    .clear = clear,
};
