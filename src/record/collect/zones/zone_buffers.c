#include "record/collect/zones/zone_buffers.h"

#include "record/collect/timing.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SCARCE_LABELS = 256 };

bool zone_buffers_create(struct shared_memory *shared, enum timing_clock clock)
{
    struct rlimit address_space = { 0 }, file_size = { 0 };
    getrlimit(RLIMIT_AS, &address_space);
    getrlimit(RLIMIT_FSIZE, &file_size);
    bool is_scarce = address_space.rlim_cur != RLIM_INFINITY || file_size.rlim_cur != RLIM_INFINITY;
    struct zone_buffer_settings settings = { .clock = clock,
                                             .label_limit =
                                                 is_scarce ? SCARCE_LABELS : MAX_LABELS };
    settings.buffer_bytes =
        sizeof(struct zone_buffer) + settings.label_limit * sizeof(struct label_row);
    settings.buffer_bytes += -settings.buffer_bytes % MEMORY_PAGE_BYTES;
    /* The runtime's mapping of a buffer runs one page into the next. */
    settings.buffer_limit =
        (uint32_t)MIN((file_size.rlim_cur - MEMORY_PAGE_BYTES) / settings.buffer_bytes,
                      MAX_SLOTS * ZONE_BUFFERS_PER_THREAD);
    if (shared->zone_buffers.buffer_limit || !settings.buffer_limit)
        return false;
    void *page = NULL;
    shared->zone_buffers_fd = shared_memory_create_file(
        settings.buffer_limit * settings.buffer_bytes + MEMORY_PAGE_BYTES, &page);
    if (shared->zone_buffers_fd < 0)
        return false;
    munmap(page, MEMORY_PAGE_BYTES);
    shared->zone_buffers = settings;
    return true;
}

void zone_buffers_release(const struct shared_memory *shared, const struct thread_page *page)
{
    for (size_t i = 0; i < ZONE_BUFFERS_PER_THREAD; i++) {
        uint32_t number = page->zone_buffers[i] - 1;
        if (number < shared->zone_buffers.buffer_limit)
            fallocate(shared->zone_buffers_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)(number * shared->zone_buffers.buffer_bytes),
                      (off_t)shared->zone_buffers.buffer_bytes);
    }
}

struct source {
    const struct shared_memory *shared;
    uint32_t number;
    struct zone_buffer_moment moment;
};

static void *fetch(const struct source *source, size_t offset, void *to, size_t size_bytes)
{
    const struct shared_memory *shared = source->shared;
    ssize_t size = pread(shared->zone_buffers_fd, to, size_bytes,
                         (off_t)(source->number * shared->zone_buffers.buffer_bytes + offset));
    g_assert(size == (ssize_t)size_bytes);
    return to;
}

static bool is_possible(const struct source *source, uint64_t count)
{
    enum { MOST_PER_TICK = 64 }; /* The counter of an AArch64 may tick at only 25 MHz. */
    return count / MOST_PER_TICK <= source->moment.age_ticks;
}

static bool is_within_life(const struct source *source, int64_t parts)
{
    return fabs((double)parts) / TIMING_TICK_PARTS <= 2 * (double)source->moment.age_ticks;
}

static bool label_is_sound(const struct source *source, const struct label_row *row)
{
    const struct label *label = &row->label;
    if (label->name[sizeof label->name - 1] || label->group[sizeof label->group - 1] ||
        label->file[sizeof label->file - 1] || label->kind == LABEL_NONE ||
        label->kind >= LABEL_KINDS)
        return false;
    if (label->kind == LABEL_ZONE)
        return is_within_life(source, row->total_parts) && is_possible(source, row->displaced);
    bool is_sound = is_possible(source, row->hits);
    for (size_t i = 0; i < MAX_PROBE_ARGUMENTS; i++)
        is_sound &=
            is_possible(source, row->numbers[i].n) && is_possible(source, row->numbers[i].left_out);
    return is_sound;
}

static bool read_labels(const struct source *source, struct zone_buffer_copy *copy)
{
    struct zone_buffer_head head;
    fetch(source, 0, &head, sizeof head);
    g_ptr_array_set_size(copy->labels, MAX_LABELS);
    for (uint32_t i = 1; i < source->shared->zone_buffers.label_limit; i++) {
        if (!head.uses_label[i])
            continue;
        struct label_row *row = copy->labels->pdata[i] = g_new(struct label_row, 1);
        fetch(source, offsetof(struct zone_buffer, labels) + i * sizeof *row, row, sizeof *row);
        if (!label_is_sound(source, row))
            return false;
    }
    return true;
}

static bool is_in_use(const struct zone_buffer_copy *copy, uint32_t path)
{
    return path < copy->paths->len && zone_buffer_copy_path(copy, path)->label;
}

static bool check_paths(const struct source *source, struct zone_buffer_copy *copy)
{
    for (uint32_t i = 0; i < copy->paths->len; i++) {
        struct path_row *path = zone_buffer_copy_path(copy, i);
        if (!path->label)
            continue;
        const struct label_row *row =
            path->label < MAX_LABELS ? copy->labels->pdata[path->label] : NULL;
        if (!row || row->label.kind != LABEL_ZONE || path->parent >= i || i == CUT_PATH ||
            !is_possible(source, path->calls) || !is_within_life(source, path->total_parts) ||
            !is_within_life(source, path->self_parts))
            return false;
        /* The thread is still writing this path and its ancestors into the buffer. */
        if (path->parent % CUT_PATH && !is_in_use(copy, path->parent))
            path->label = 0;
    }
    return true;
}

/* Ends the open zones in the copy only, innermost first, as the runtime would have at that
 * moment. */
static void close_open_zones(const struct source *source, struct zone_buffer_copy *copy,
                             struct zone_buffer_head *head)
{
    uint32_t depth = head->depth % MAX_ZONE_DEPTH;
    g_autofree struct open_zone *open = g_new(struct open_zone, depth + 1);
    fetch(source, offsetof(struct zone_buffer, open), open, (depth + 1) * sizeof *open);
    struct timing_cost cost = source->shared->page->zone_cost;
    for (const struct open_zone *zone = open + depth; zone > open; zone--) {
        if (!zone->sp || !is_in_use(copy, zone_path(zone->id)) ||
            (source->moment.closes_only_scoped && !(zone->id & ZONE_IS_SCOPED)))
            continue;
        struct path_row *path = zone_buffer_copy_path(copy, zone_path(zone->id));
        /* The thread may have run on after the moment at which it was last seen. */
        uint64_t inside_parts = (uint64_t)head->children_parts -
                                (uint64_t)zone->children_before_parts + (uint64_t)head->cost_parts -
                                (uint64_t)zone->cost_before_parts;
        int64_t ticks = MAX((int64_t)(source->moment.ticks - zone->start_ticks),
                            (int64_t)(inside_parts + cost.inner_parts) / TIMING_TICK_PARTS + 1);
        if ((uint64_t)ticks > source->moment.age_ticks)
            continue;
        zone_buffer_close(head, zone, copy->labels->pdata[path->label], path, (uint64_t)ticks,
                          cost);
        profile_add(copy->open,
                    &(struct unfinished_zone){ path->label, zone->start_ticks, (uint64_t)ticks });
    }
}

struct zone_buffer_copy *zone_buffer_copy_read(const struct shared_memory *shared, uint32_t number,
                                               struct zone_buffer_moment moment)
{
    if (number >= shared->zone_buffers.buffer_limit)
        return NULL;
    const struct source source = { shared, number, moment };
    g_autoptr(ZoneBufferCopy) copy = g_new(struct zone_buffer_copy, 1);
    *copy = (struct zone_buffer_copy){ g_array_new(false, false, sizeof(struct path_row)),
                                       g_ptr_array_new_with_free_func(g_free),
                                       g_array_new(false, false, sizeof(struct unfinished_zone)) };
    struct zone_buffer_head head;
    fetch(&source, 0, &head, sizeof head);
    if (head.path_end > MAX_PATHS)
        return NULL;
    /* A running thread writes a label before the paths that use it, so paths are read first. */
    g_array_set_size(copy->paths, MAX(head.path_end, 1));
    fetch(&source, offsetof(struct zone_buffer, paths), copy->paths->data,
          copy->paths->len * sizeof(struct path_row));
    if (!read_labels(&source, copy) || !check_paths(&source, copy))
        return NULL;
    close_open_zones(&source, copy, &head);
    return g_steal_pointer(&copy);
}

void zone_buffer_copy_free(struct zone_buffer_copy *copy)
{
    if (!copy)
        return;
    g_array_unref(copy->paths);
    g_ptr_array_unref(copy->labels);
    g_array_unref(copy->open);
    g_free(copy);
}

static void take_off_count(uint64_t *count, uint64_t before)
{
    *count -= MIN(*count, before);
}

static void take_off_parts(int64_t *parts, int64_t before)
{
    *parts = (int64_t)((uint64_t)*parts - (uint64_t)before);
}

static void take_off_moments(struct moments *moments, const struct moments *before)
{
    take_off_count(&moments->n, before->n);
    take_off_count(&moments->left_out, before->left_out);
    moments->sum -= before->sum;
    moments->squares -= before->squares;
    if (before->n && moments->min >= before->min)
        moments->min = NAN;
    if (before->n && moments->max <= before->max)
        moments->max = NAN;
}

static void take_off_label(struct label_row *row, const struct label_row *before)
{
    if (row->label.kind == LABEL_ZONE) {
        take_off_parts(&row->total_parts, before->total_parts);
        take_off_count(&row->displaced, before->displaced);
        timing_take_off(&row->calls, &before->calls);
        return;
    }
    take_off_count(&row->hits, before->hits);
    for (size_t i = 0; i < MAX_PROBE_ARGUMENTS; i++)
        take_off_moments(&row->numbers[i], &before->numbers[i]);
}

void zone_buffer_copy_take_off(struct zone_buffer_copy *copy, const struct zone_buffer_copy *before)
{
    for (uint32_t i = 0; i < MIN(copy->paths->len, before->paths->len); i++) {
        struct path_row *path = zone_buffer_copy_path(copy, i),
                        *earlier = zone_buffer_copy_path(before, i);
        take_off_count(&path->calls, earlier->calls);
        take_off_parts(&path->total_parts, earlier->total_parts);
        take_off_parts(&path->self_parts, earlier->self_parts);
        take_off_parts(&path->displaced_parts, earlier->displaced_parts);
    }
    for (uint32_t i = 0; i < MAX_LABELS; i++)
        if (copy->labels->pdata[i] && before->labels->pdata[i])
            take_off_label(copy->labels->pdata[i], before->labels->pdata[i]);
}
