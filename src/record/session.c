#include "record/session.h"

#include "base/fail.h"
#include "record/clock.h"
#include "record/collect/calls/timings.h"

#include <sys/mman.h>
#include <unistd.h>

static void choose_sampling(struct recording *recording)
{
    const struct record_options *options = recording->options;
    int64_t tick_ns = clock_tick_ns();
    int64_t period_ns = MAX(options->rate_hz ? NS_PER_S / options->rate_hz : 0, tick_ns);
    recording->watchers.sample_period_ns = period_ns;
    recording->settings.sampling = (struct sampling_settings){
        .signal = options->signal ? (uint32_t)options->signal : SIGNAL_SETXID,
        .period_ns = (uint64_t)period_ns,
        .tick_ns = (uint64_t)tick_ns,
    };
}

static void open_timeline(struct recording *recording)
{
    recording->watchers.timeline = (struct timeline){ recording->options->timeline_bytes,
                                                      .blobs = recording->watchers.ledger.blobs };
}

struct recording *recording_new(const struct record_options *options, GError **err)
{
    struct settings settings = { .recorder_pid = getpid(),
                                 .may_detour = options->probes != NULL,
                                 .traces_gpu = !options->ignores_gpu };
    if (!procfs_check_accounts(err) || !shared_choose_size(&settings, options, err))
        return NULL;
    enum timing_clock clock = timings_choose_clock(!options->avoids_cycle_counter);
    settings.timing_clock = settings.timings_offset ? clock : TIMING_OFF;
    void *page = NULL;
    int page_fd = shared_create_file(MEMORY_PAGE_BYTES, &page);
    if (page_fd < 0)
        return fail_errno(err, "cannot create shared memory");

    struct recording *recording = g_new(struct recording, 1);
    *recording = (struct recording){
        .options = options,
        .settings = settings,
        .page = page,
        .page_fd = page_fd,
        .own_cpu_before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
        .own_peak_bytes = peak_memory_read(getpid()),
        .watchers = { .glossary = glossary_new(),
                      .start_ns = clock_now_ns(),
                      .frames = g_array_new(false, false, sizeof(struct unwind_frame)) },
        .subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free),
        .timed_globs_used = g_new0(atomic_bool, options->timed ? g_strv_length(options->timed) : 0),
        .rank_count = options->membership.job ? options->membership.rank_count : PROFILE_NONE,
        .live = g_hash_table_new(NULL, NULL),
        .unfollowed_programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_mutex_init(&recording->lock);
    catalogue_init(&recording->catalogue);
    layouts_init(&recording->layouts);
    calltree_init(&recording->watchers.tree);
    causes_init(&recording->watchers.causes);
    ledger_init(&recording->watchers.ledger);
    recording->watchers.clock = clock;
    if (options->after_s == 0)
        open_timeline(recording);
    choose_sampling(recording);
    return recording;
}

void recording_free(struct recording *recording)
{
    perf_close(recording->perf);
    perf_permit_clear(&recording->watchers.perf_permit);
    g_hash_table_unref(recording->live);
    g_hash_table_unref(recording->unfollowed_programs);
    g_ptr_array_unref(recording->subjects);
    ledger_clear(&recording->watchers.ledger);
    glossary_free(recording->watchers.glossary);
    calltree_clear(&recording->watchers.tree);
    causes_clear(&recording->watchers.causes);
    index_clear(&recording->watchers.places);
    g_array_unref(recording->watchers.frames);
    layouts_clear(&recording->layouts);
    catalogue_clear(&recording->catalogue);
    munmap(recording->page, MEMORY_PAGE_BYTES);
    close(recording->page_fd);
    g_free(recording->timed_globs_used);
    g_mutex_clear(&recording->lock);
    g_free(recording);
}

struct subject *recording_subject_of(const struct recording *recording, pid_t pid)
{
    return g_hash_table_lookup(recording->live, GINT_TO_POINTER(pid));
}

/* Seen from outside, a child is briefly a copy of its parent, which deserves no row of its own. */
static bool stands_for_process_now(const struct subject *subject)
{
    if (subject->shared)
        return false;
    bool is_newborn = subject->id > 0 && !subject->is_vfork_child &&
                      clock_now_ns() - subject->start_ns < 50 * NS_PER_MS;
    return is_newborn || subject->executable_id == procfs_executable_id(subject->space.pid);
}

/* All that a rank starts is part of it, even another launcher. */
static void find_rank(struct recording *recording, struct subject *subject)
{
    struct process *row = &subject->row;
    if (recording->options->membership.job)
        row->rank = recording->options->membership.rank;
    else if (row->parent != PROFILE_NONE)
        row->rank = ((struct subject *)recording->subjects->pdata[row->parent])->row.rank;
    if (row->rank != PROFILE_NONE)
        return;
    struct membership membership = launcher_membership(row->pid);
    row->rank = membership.rank;
    recording->rank_count = MAX(recording->rank_count, membership.rank_count);
}

struct subject *recording_meet(struct recording *recording, pid_t pid, const char *name)
{
    struct subject *before = recording_subject_of(recording, pid), *subject = before;
    if (!before || !stands_for_process_now(before)) {
        struct space space = { &recording->catalogue, &recording->layouts, pid, .own_pid = pid };
        subject = subject_new(recording->subjects->len, &recording->watchers, space);
        const struct subject *parent =
            before ? before : recording_subject_of(recording, procfs_parent(pid));
        subject->row.parent = parent ? (int32_t)parent->id : PROFILE_NONE;
        if (before)
            subject_end(before, subject);
        g_ptr_array_add(recording->subjects, subject);
        g_hash_table_insert(recording->live, GINT_TO_POINTER(pid), subject);
    }
    space_forget_strays(&subject->space);
    subject_identify(subject, name);
    find_rank(recording, subject);
    return subject;
}

void recording_note_unfit(struct recording *recording, const char *name, enum preload_fit fit)
{
    static const char *const causes[] = {
        [PRELOAD_STATIC] = "is linked statically",
        [PRELOAD_FOREIGN] = "is built for another processor or C library",
        [PRELOAD_PRIVILEGED] = "runs with raised privileges",
        [PRELOAD_UNREADABLE] = "may not read tare's runtime library",
    };
    if (fit == PRELOAD_FITS || fit >= G_N_ELEMENTS(causes))
        return;
    bool ring_would_help = !recording->perf && fit == PRELOAD_STATIC &&
                           recording->subjects->len > 0 && perf_timer_is_allowed();
    const char *cure = ring_would_help ? " --rate 1000 samples it through the perf ring." : "";
    ledger_note(&recording->watchers.ledger, "no-runtime",
                "%s %s, so it was only watched from outside and its calls are unknown.%s", name,
                causes[fit], cure);
}

static void take_perf_sample(void *context, struct perf_sample *sample)
{
    struct recording *recording = context;
    struct subject *subject = recording_subject_of(recording, sample->pid);
    if (!subject && !task_is_gone(&(struct task){ .pid = sample->pid, .tid = sample->tid }))
        subject = recording_meet(recording, sample->pid, NULL);
    if (!subject || subject->is_held || subject_is_in_exec(subject))
        return;
    struct watch *watch = subject_watch(subject, sample->tid);
    struct stack_source source = { &subject->space, subject->space.layout,
                                   stacks_registers(sample->registers), sample, perf_read_word };
    if (watch)
        watch_add_sample(watch, &source, sample->time_ns);
}

void recording_drain_perf(struct recording *recording)
{
    if (recording->perf)
        recording->watchers.ledger.lost_samples +=
            perf_drain(recording->perf, take_perf_sample, recording);
}

void recording_drain_events(struct recording *recording)
{
    g_autoptr(GList) live = g_hash_table_get_values(recording->live);
    for (const GList *link = live; link; link = link->next)
        subject_drain_events(link->data);
}

void recording_answer(struct recording *recording)
{
    recording_drain_perf(recording);
    g_autoptr(GList) live = g_hash_table_get_values(recording->live);
    for (const GList *link = live; link; link = link->next)
        subject_answer(link->data);
}

/* Without the runtime, nobody tells us of them. */
static void find_children(struct recording *recording, const struct subject *subject)
{
    g_autoptr(GList) watches = g_hash_table_get_values(subject->watches);
    for (const GList *link = watches; link; link = link->next) {
        const struct watch *watch = link->data;
        g_autoptr(GArray) children = watch->has_run ? task_children(&watch->task) : NULL;
        for (guint i = 0; children && i < children->len; i++) {
            pid_t pid = g_array_index(children, pid_t, i);
            if (pid != getpid() && !recording_subject_of(recording, pid) &&
                !task_is_gone(&(struct task){ .pid = pid, .tid = pid }))
                recording_meet(recording, pid, NULL);
        }
    }
}

/* A child of vfork shares its parent's runtime, and says nothing until its exec. That is mostly at
 * once, but one that works first needs a row of its own, or the next program would get its time. */
static void find_vfork_children(struct recording *recording, const struct subject *subject)
{
    const int64_t least_cpu_ns = 4 * NS_PER_MS;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, subject->watches);
    for (struct watch *watch; g_hash_table_iter_next(&iterator, NULL, (void **)&watch);) {
        g_autoptr(GArray) children =
            watch->awaits_vfork && !watch->has_run ? task_children(&watch->task) : NULL;
        if (!children || children->len == 0)
            continue;
        pid_t pid = g_array_index(children, pid_t, children->len - 1);
        struct task task = task_of(pid, pid);
        struct accounts accounts = { 0 };
        task_read_accounts(&task, &accounts);
        task_close(&task);
        if (accounts.cpu_ns >= least_cpu_ns && !recording_subject_of(recording, pid) &&
            procfs_executable_id(pid) == subject->executable_id)
            recording_meet(recording, pid, subject->row.name)->is_vfork_child = true;
    }
}

void recording_sweep(struct recording *recording)
{
    recording_drain_perf(recording);
    g_autoptr(GList) live = g_hash_table_get_values(recording->live);
    for (const GList *link = live; link; link = link->next) {
        struct subject *subject = link->data;
        enum subject_news news = subject_poll(subject);
        if (news == SUBJECT_RAN && !subject->shared) {
            find_children(recording, subject);
        } else if (news == SUBJECT_IDLE || news == SUBJECT_RAN) {
            find_vfork_children(recording, subject);
        } else if (news == SUBJECT_REPLACED) {
            recording_meet(recording, subject->space.pid, NULL);
        } else if (news == SUBJECT_GONE) {
            g_hash_table_remove(recording->live, GINT_TO_POINTER(subject->space.pid));
            subject_end(subject, NULL);
        }
    }
}

void recording_restart(struct recording *recording)
{
    recording_sweep(recording);
    struct ledger *ledger = &recording->watchers.ledger, before = *ledger;
    ledger_init(ledger);
    g_array_append_vals(ledger->notes, before.notes->data, before.notes->len);
    ledger_clear(&before);

    recording->watchers.start_ns = clock_now_ns();
    recording->own_cpu_before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    recording->first_hold_ns = recording->later_holds_ns = 0;
    g_autoptr(GList) live = g_hash_table_get_values(recording->live);
    for (const GList *link = live; link; link = link->next)
        subject_restart(link->data);
    open_timeline(recording);
}
