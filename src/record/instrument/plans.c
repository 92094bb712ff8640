#include "record/instrument/plans.h"

#include "base/headroom.h"
#include "base/name.h"
#include "binary/demangle.h"
#include "patch/cache.h"
#include "record/clock.h"
#include "record/instrument/install.h"

#include <poll.h>

/* How long a running process may be held for plans, and then for patching too. */
static const int64_t planning_patience_ns = 500 * NS_PER_MS, hold_limit_ns = 800 * NS_PER_MS;
/* Measured on LLVM, with a margin. Most of it is the copying of the pages that are edited. */
enum { PATCHING_NS_PER_EDIT = 150 };
/* In each hold, this much code is planned whatever the clock says, so that ordinary programs are
 * counted on a busy machine too. It takes about a tenth of a second on an idle one. */
enum { ASSURED_CODE_BYTES = 2 << 20 };

static bool is_named_by_count_in(const struct recording *recording, const struct image *image)
{
    for (char **glob = recording->options->count_in; glob && *glob; glob++)
        if (install_glob_matches(*glob, image))
            return true;
    return false;
}

const char *plans_why_not_wanted(const struct recording *recording, const struct image *image)
{
    if (!recording->options->counts)
        return "--no-counts was given";
    if (!TARE_COUNTING)
        return "counting needs x86-64";
    if (image == recording->catalogue.vdso)
        return "it is the kernel's";
    bool is_named_program = image->file.st_dev == recording->program.st_dev &&
                            image->file.st_ino == recording->program.st_ino;
    return image_is_of_system(image) && !is_named_program && !is_named_by_count_in(recording, image)
               ? "it is the system's or a GPU vendor's, and --count-in does not name it"
               : NULL;
}

static bool is_timed(void *context, const char *symbol)
{
    const struct recording *recording = context;
    g_autofree char *name = demangle(symbol);
    bool is_wanted = false;
    for (size_t i = 0; recording->options->timed[i]; i++) {
        if (name_matches_function(recording->options->timed[i], name)) {
            recording->timed_globs_used[i] = true;
            is_wanted = true;
        }
    }
    return is_wanted;
}

static void append_all(GArray *to, const GArray *from)
{
    g_array_append_vals(to, from->data, from->len);
}

void plans_request(struct call *call, struct image *image)
{
    struct recording *recording = call->recording;
    g_autoptr(GArray) hooked = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(struct kept_code));
    uint64_t libc_functions[LIBC_FUNCTION_COUNT];
    if (install_find_libc_functions(image, libc_functions)) {
        g_array_append_vals(hooked, libc_functions, UNCOUNTED_FUNCTION_COUNT);
    } else if (image->intercepts) {
        append_all(hooked, image->intercepts->taken_entries);
        append_all(kept, image->intercepts->kept);
    }
    if (image->detours)
        append_all(kept, image->detours->kept);
    g_autofree char *cache_dir = g_build_filename(g_get_user_cache_dir(), "tare", NULL);
    struct counting_options options = { (uint64_t *)hooked->data,
                                        hooked->len,
                                        cache_dir,
                                        recording->options->arcs,
                                        recording->options->timed ? is_timed : NULL,
                                        recording,
                                        kept->len ? kept : NULL };
    g_mutex_unlock(&recording->lock);
    g_mutex_lock(&image->planning);
    struct binary *binary = image->counting_job ? NULL : image_open(image);
    if (binary) {
        size_t code_bytes = call->planned_bytes + cache_code_bytes(binary);
        bool is_assured = code_bytes <= ASSURED_CODE_BYTES;
        if (is_assured)
            call->planned_bytes = code_bytes;
        g_atomic_pointer_set(&image->counting_job, planner_start(binary, &options, !is_assured));
    }
    g_mutex_unlock(&image->planning);
    g_mutex_lock(&recording->lock);
}

static bool is_first_start(const struct call *call)
{
    return call->subject->id == 0 && call->hello.kind == HELLO_START;
}

static bool has_hung_up(const struct call *call)
{
    return poll(&(struct pollfd){ call->socket, POLLRDHUP, 0 }, 1, 0) > 0;
}

static bool await_until(struct recording *recording, struct planning *job, int64_t deadline_ns)
{
    g_mutex_unlock(&recording->lock);
    bool is_ready = planner_await(job, deadline_ns);
    g_mutex_lock(&recording->lock);
    return is_ready;
}

static bool await_patiently(struct call *call, struct planning *job)
{
    struct progress progress = { "preparing to count calls", .start_ns = call->start_ns };
    while (!await_until(call->recording, job, clock_now_ns() + PROGRESS_PERIOD_NS)) {
        if (is_first_start(call)) {
            /* A snapshot, or the program's death, may come before the wait is over. */
            call->recording->first_hold_ns = clock_now_ns() - call->start_ns;
            planner_show_progress(&progress);
        }
        /* A plan that times calls refers to the recording, so that must not end before it. */
        if (has_hung_up(call) && !call->recording->options->timed) {
            call->is_broken = true;
            break;
        }
    }
    planner_clear_progress(&progress);
    return !call->is_broken;
}

static int64_t patching_ns(const struct plan *plan)
{
    return (int64_t)plan_edit_count(plan) * PATCHING_NS_PER_EDIT;
}

static const char *give_up(struct call *call, const struct image *image, bool helps_next_time)
{
    ledger_note(&call->recording->watchers.ledger, "slow-plan",
                "Calls in %s are unknown, because preparing to count them would have stalled a "
                "running program. %s--count-in '%s' waits as long as it takes.",
                image_name(image), helps_next_time ? "tare saves its plan for the next run; " : "",
                image_name(image));
    return "preparing to count them would have stalled a running program";
}

/* Reports name an uncounted module only if it took much of the time. A lack of memory is noted in
 * any case, since the user can cure it and would not suspect it. */
static const char *note_failure(struct call *call, const struct image *image, const char *failure)
{
    if (failure && g_str_has_prefix(failure, HEADROOM_LACKING))
        ledger_note(
            &call->recording->watchers.ledger, "memory",
            "To count the calls in %s, tare needs more memory than it had; see `ulimit -v`.",
            image_name(image));
    return failure;
}

const char *plans_await(struct call *call, struct image *image)
{
    struct planning *job = g_atomic_pointer_get(&image->counting_job);
    if (!job)
        return note_failure(call, image, image_why_unopened(image));
    /* A plan that times calls is never saved, so giving up on it would help no later run. */
    bool is_patient = is_first_start(call) || call->recording->options->timed ||
                      is_named_by_count_in(call->recording, image);
    if (!is_patient && image->not_counted)
        return image->not_counted; /* Its calls are unknown already. */
    if (is_patient && !await_patiently(call, job))
        return "the process ended";
    if (!await_until(call->recording, job, call->start_ns + planning_patience_ns))
        return give_up(call, image, planner_will_save(job));
    if (!image->counting && !image->planning_failure)
        image->counting = planner_take(job, &image->planning_failure);
    if (!image->counting || is_patient)
        return note_failure(call, image, image->planning_failure);

    /* A small patch adds nothing to a hold that a busy machine has already made long. */
    int64_t needed_ns = patching_ns(image->counting);
    bool fits = needed_ns < hold_limit_ns / 20 ||
                clock_now_ns() + needed_ns < call->start_ns + hold_limit_ns;
    return fits ? NULL : give_up(call, image, false);
}
