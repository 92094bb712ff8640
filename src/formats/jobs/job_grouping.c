/* Runs belong to one job if their launcher gave them the same name and size. Some launchers give
 * every job the same name, so runs are also sorted by their start, and a new job begins where a
 * rank appears again or after a long pause. */
#include "formats/jobs/job_grouping.h"

#include "base/fail.h"

#include <math.h>

#define RUN_AT(runs, i) ((struct file_run *)(runs)->pdata[i])

/* Far more than ranks take to start, or than the clocks of a cluster differ. */
static const double LONGEST_STAGGER_S = 600;
static const double CLEARLY_LONGER = 4;

static void add_recording(struct job_file *file, double started_unix_s, const char *host,
                          int32_t rank, bool has_ending)
{
    if (isnan(started_unix_s))
        return;
    char *name = g_strdup_printf("%a %d %s", started_unix_s, rank, host ? host : "");
    int endings = GPOINTER_TO_INT(g_hash_table_lookup(file->recordings, name));
    g_hash_table_insert(file->recordings, name, GINT_TO_POINTER(endings + has_ending));
}

struct job_file *job_file_new(const char *path, const struct profile *head)
{
    struct job_file file = { g_strdup(path), g_array_new(false, false, sizeof(struct file_run)),
                             .recordings =
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    for (guint i = 0; i < head->runs->len; i++) {
        const struct run *run = PROFILE_ROW(head->runs, run, i);
        profile_add(file.runs,
                    &(struct file_run){ g_intern_string(run->job), run->rank_count,
                                        run->started_unix_s, run->wall_s,
                                        .ranks = g_array_new(false, false, sizeof(int32_t)) });
        if (!run->job)
            add_recording(&file, run->started_unix_s, run->host, PROFILE_NONE,
                          g_strcmp0(run->ending, "unfinished") != 0);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < head->processes->len; i++) {
        const struct process *process = PROFILE_ROW(head->processes, process, i);
        struct file_run *file_run = PROFILE_ROW(file.runs, file_run, process->run);
        if (!file_run->job)
            continue;
        if (g_hash_table_add(seen, g_strdup_printf("%d %d", process->run, process->rank)))
            profile_add(file_run->ranks, &process->rank);
        add_recording(&file, process->recorded_unix_s, process->host, process->rank,
                      process->ending != NULL);
    }
    return g_memdup2(&file, sizeof file);
}

void job_file_free(struct job_file *file)
{
    if (!file)
        return;
    for (guint i = 0; i < file->runs->len; i++)
        g_array_unref(PROFILE_ROW(file->runs, file_run, i)->ranks);
    g_array_unref(file->runs);
    g_hash_table_unref(file->recordings);
    profile_free(file->profile);
    g_free(file->path);
    g_free(file);
}

static int compare(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static void mark_stale(const GPtrArray *files)
{
    g_autoptr(GHashTable) most = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter each;
    void *name = NULL, *endings = NULL;
    for (guint i = 0; i < files->len; i++) {
        g_hash_table_iter_init(&each, ((struct job_file *)files->pdata[i])->recordings);
        while (g_hash_table_iter_next(&each, &name, &endings))
            if (GPOINTER_TO_INT(endings) > GPOINTER_TO_INT(g_hash_table_lookup(most, name)))
                g_hash_table_insert(most, name, endings);
    }
    for (guint i = 0; i < files->len; i++) {
        struct job_file *file = files->pdata[i];
        g_hash_table_iter_init(&each, file->recordings);
        while (g_hash_table_iter_next(&each, &name, &endings))
            file->is_stale |= endings != g_hash_table_lookup(most, name);
    }
}

static int fullest_first(const void *first, const void *second)
{
    const struct job_file *a = *(void *const *)first, *b = *(void *const *)second;
    int order = a->is_stale - b->is_stale;
    return order ? order
                 : compare(g_hash_table_size(b->recordings), g_hash_table_size(a->recordings));
}

static bool drop_copies(GPtrArray *files, GError **err)
{
    g_autoptr(GHashTable) holders = g_hash_table_new(g_str_hash, g_str_equal);
    mark_stale(files);
    g_ptr_array_sort(files, fullest_first);
    guint kept = 0;
    for (guint i = 0; i < files->len; i++) {
        struct job_file *file = files->pdata[i];
        const struct job_file *other = NULL;
        guint count = 0, repeated = 0;
        g_autofree void **names = g_hash_table_get_keys_as_array(file->recordings, &count);
        for (guint r = 0; r < count; r++) {
            void *holder = g_hash_table_lookup(holders, names[r]);
            other = holder ? holder : other;
            repeated += holder != NULL;
        }
        if (other && repeated < count)
            return fail(err, "%s and %s have some ranks or runs in common, which would count twice",
                        other->path, file->path);
        if (other)
            continue;
        for (guint r = 0; r < count; r++)
            g_hash_table_insert(holders, names[r], file);
        files->pdata[i] = files->pdata[kept];
        files->pdata[kept++] = file;
    }
    g_ptr_array_set_size(files, (int)kept);
    return true;
}

static int compare_jobs(const struct file_run *a, const struct file_run *b)
{
    int order = g_strcmp0(a->job, b->job);
    return order ? order : compare(a->rank_count, b->rank_count);
}

static int by_job_and_start(const void *first, const void *second)
{
    const struct file_run *a = *(void *const *)first, *b = *(void *const *)second;
    int order = compare_jobs(a, b);
    return order ? order : compare(a->started_unix_s, b->started_unix_s);
}

static double pause_before(const GPtrArray *runs, guint i)
{
    return RUN_AT(runs, i)->started_unix_s - RUN_AT(runs, i - 1)->started_unix_s;
}

/* Returns the run after `from`, up to and including `to`, that started longest after its
 * predecessor. If the runs before `to` already make a complete job (`is_whole`), only a clearly
 * longer pause splits them. */
static guint after_longest_pause(const GPtrArray *runs, guint from, guint to, bool is_whole)
{
    guint best = to;
    double longest_s = pause_before(runs, to) * (is_whole ? CLEARLY_LONGER : 1);
    for (guint i = from + 1; i < to; i++) {
        if (pause_before(runs, i) > longest_s) {
            longest_s = pause_before(runs, i);
            best = i;
        }
    }
    return best;
}

/* Returns the index after the last run of the job that starts at `first`. A job has each rank
 * once, so a repeated rank means that another job has begun. Ranks start at about the same time,
 * so it began after the longest pause. */
static guint end_of_job(const GPtrArray *runs, guint first)
{
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    double ended_unix_s = NAN;
    guint end = first;
    for (; end < runs->len; end++) {
        const struct file_run *file_run = RUN_AT(runs, end);
        if (compare_jobs(RUN_AT(runs, first), file_run) != 0 ||
            file_run->started_unix_s > ended_unix_s + LONGEST_STAGGER_S)
            break;
        ended_unix_s = fmax(ended_unix_s, file_run->started_unix_s + fmax(file_run->wall_s, 0));
        bool is_whole = (int64_t)g_hash_table_size(holders) == file_run->rank_count;
        for (guint i = 0; i < file_run->ranks->len; i++) {
            void *rank = GINT_TO_POINTER(g_array_index(file_run->ranks, int32_t, i)),
                 *holder = NULL;
            if (g_hash_table_lookup_extended(holders, rank, NULL, &holder))
                return after_longest_pause(runs, GPOINTER_TO_UINT(holder), end, is_whole);
            g_hash_table_insert(holders, rank, GUINT_TO_POINTER(end));
        }
    }
    return end;
}

static int32_t number_jobs(const GPtrArray *files)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        const struct job_file *file = files->pdata[i];
        for (guint run = 0; run < file->runs->len; run++)
            g_ptr_array_add(runs, PROFILE_ROW(file->runs, file_run, run));
    }
    g_ptr_array_sort(runs, by_job_and_start);
    int32_t count = 0;
    for (guint i = 0; i < runs->len; count++)
        for (guint end = RUN_AT(runs, i)->job ? end_of_job(runs, i) : i + 1; i < end; i++)
            RUN_AT(runs, i)->number = count;
    return count;
}

static int64_t place_of(const struct job_file *file)
{
    if (file->runs->len == 0)
        return 0;
    const struct file_run *file_run = PROFILE_ROW(file->runs, file_run, 0);
    int32_t rank = file_run->ranks->len ? g_array_index(file_run->ranks, int32_t, 0) : 0;
    return (int64_t)file_run->number << 32 | (uint32_t)rank;
}

static int by_place(const void *first, const void *second)
{
    int64_t a = place_of(*(void *const *)first), b = place_of(*(void *const *)second);
    return (a > b) - (a < b);
}

int32_t job_grouping_assign(GPtrArray *files, GError **err)
{
    if (!drop_copies(files, err))
        return -1;
    int32_t count = number_jobs(files);
    g_ptr_array_sort(files, by_place);
    return count;
}
