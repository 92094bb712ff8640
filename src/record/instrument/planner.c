#include "record/instrument/planner.h"

#include "base/exhaustion.h"
#include "patch/cache.h"
#include "record/clock.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* There are several threads so that one huge module does not hold up the others, and only a few
 * because each plan takes many times its module's size in memory. */
enum { MAX_THREADS = 4 };

struct planning {
    struct binary *binary;
    struct counting_options options;
    bool will_be_saved;
    /* Protected by the planner's lock. The plan and the failure are set before it. */
    bool is_ready;
    struct plan *plan;
    const char *failure;
};

/* A job may outlive its session, so there is one planner for the whole tare process. */
static struct {
    GMutex lock;
    GCond changed;
    GThreadPool *pool;
    /* `unsaved` counts those of the unfinished jobs whose plans will be cached. */
    unsigned unfinished, unsaved;
} planner;

static void clear_planning(void *data)
{
    struct planning *planning = data;
    plan_free(planning->plan);
    g_free((void *)planning->options.hooked);
    g_free((void *)planning->options.cache_dir);
    if (planning->options.kept)
        g_array_unref((GArray *)planning->options.kept);
}

void planner_release(struct planning *planning)
{
    if (planning)
        g_atomic_rc_box_release_full(planning, clear_planning);
}

static void make_plan(void *data, G_GNUC_UNUSED void *context)
{
    struct planning *planning = data;
    g_autoptr(GError) err = NULL;
    planning->plan = counting_plan(planning->binary, &planning->options, &err);
    planning->failure = err ? g_intern_string(err->message) : NULL;
    g_clear_pointer(&planning->binary, binary_free);
    g_mutex_lock(&planner.lock);
    planning->is_ready = true;
    planner.unfinished--;
    planner.unsaved -= planning->will_be_saved;
    g_cond_broadcast(&planner.changed);
    g_mutex_unlock(&planner.lock);
    planner_release(planning);
}

static bool await_change(int64_t deadline_ns)
{
    return g_cond_wait_until(&planner.changed, &planner.lock, deadline_ns / 1000);
}

/* tare blocks these signals in order to relay them, so they show up as pending. */
static bool is_asked_to_end(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGHUP);
}

static void await_none(const unsigned *count)
{
    struct progress progress = { "preparing to count calls in the next run",
                                 .start_ns = clock_now_ns() };
    g_mutex_lock(&planner.lock);
    while (*count > 0 && !is_asked_to_end()) {
        await_change(clock_now_ns() + PROGRESS_PERIOD_NS);
        planner_show_progress(&progress);
    }
    g_mutex_unlock(&planner.lock);
    planner_clear_progress(&progress);
}

static void save_plans_at_exit(void)
{
    await_none(&planner.unsaved);
}

struct planning *planner_start(struct binary *binary, const struct counting_options *options,
                               bool in_background)
{
    struct planning *planning = g_atomic_rc_box_new0(struct planning);
    planning->binary = binary;
    planning->options = *options;
    planning->options.hooked =
        g_memdup2(options->hooked, options->hooked_count * sizeof *options->hooked);
    planning->options.cache_dir = g_strdup(options->cache_dir);
    planning->options.kept = options->kept ? g_array_copy((GArray *)options->kept) : NULL;
    planning->will_be_saved = cache_will_keep(binary, options);

    g_mutex_lock(&planner.lock);
    planner.unfinished++;
    planner.unsaved += planning->will_be_saved;
    if (in_background && !planner.pool) {
        planner.pool = g_thread_pool_new(make_plan, NULL, MAX_THREADS, false, NULL);
        atexit(save_plans_at_exit);
    }
    g_mutex_unlock(&planner.lock);
    if (in_background)
        exhaustion_push(planner.pool, g_atomic_rc_box_acquire(planning));
    else
        make_plan(g_atomic_rc_box_acquire(planning), NULL);
    return planning;
}

bool planner_await(struct planning *planning, int64_t deadline_ns)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&planner.lock);
    while (!planning->is_ready && await_change(deadline_ns))
        continue;
    return planning->is_ready;
}

struct plan *planner_take(struct planning *planning, const char **failure)
{
    *failure = planning->failure;
    return g_steal_pointer(&planning->plan);
}

bool planner_will_save(const struct planning *planning)
{
    return planning->will_be_saved;
}

void planner_finish(void)
{
    await_none(&planner.unfinished);
}

void planner_show_progress(struct progress *progress)
{
    int64_t waited_ns = clock_now_ns() - progress->start_ns;
    /* Only print in a terminal's foreground. A background job would disturb the prompt. */
    if (waited_ns < NS_PER_S / 2 || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    fprintf(stderr, "tare: %s (%.1f s)\r", progress->text, clock_seconds(waited_ns));
    progress->is_shown = true;
}

void planner_clear_progress(struct progress *progress)
{
    if (progress->is_shown)
        fputs("\033[K", stderr);
    progress->is_shown = false;
}
