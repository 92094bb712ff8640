#include "record/target/process.h"

#include "record/clock.h"
#include "record/collect/calls/counts.h"
#include "record/collect/gpu/gpu_reader.h"
#include "record/collect/timeline/event_drain.h"
#include "record/collect/zones/zone_buffers.h"
#include "record/target/runtime_warnings.h"

#include <limits.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FOR_EACH_WATCH(watch, subject)                                                             \
    GHashTableIter iterator;                                                                       \
    g_hash_table_iter_init(&iterator, (subject)->watches);                                         \
    for (struct watch * (watch); g_hash_table_iter_next(&iterator, NULL, (void **)&(watch));)

static struct watch *add_watch(struct subject *subject, pid_t tid)
{
    struct watch *watch = watch_new(subject->watchers, &subject->space, &subject->locks, tid);
    g_hash_table_insert(subject->watches, GINT_TO_POINTER(tid), watch);
    return watch;
}

static struct watch *known_watch(const struct subject *subject, pid_t tid)
{
    return g_hash_table_lookup(subject->watches, GINT_TO_POINTER(tid));
}

struct subject *subject_new(uint32_t id, struct watchers *watchers, struct space space)
{
    struct subject *subject = g_new(struct subject, 1);
    *subject = (struct subject){
        .id = id,
        .row = { .rank = PROFILE_NONE,
                 .pid = space.pid,
                 .parent = PROFILE_NONE,
                 .exit_status = PROFILE_NONE,
                 .recorded_unix_s = NAN },
        .watchers = watchers,
        .space = space,
        .start_ns = clock_now_ns(),
        .watches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)watch_free),
        .by_slot = g_ptr_array_new(),
        .counter_blocks = g_array_new(false, false, sizeof(struct counter_block)),
    };
    subject->locks.watches = subject->watches;
    add_watch(subject, space.pid);
    return subject;
}

static void release(struct subject *subject)
{
    g_clear_pointer(&subject->watches, g_hash_table_unref);
    g_clear_pointer(&subject->by_slot, g_ptr_array_unref);
    g_clear_pointer(&subject->shared, shared_free);
    g_clear_pointer(&subject->inbox, inbox_free);
    space_clear(&subject->space);
    index_clear(&subject->memory.used_code);
}

void subject_free(struct subject *subject)
{
    release(subject);
    g_array_unref(subject->counter_blocks);
    g_free(subject);
}

void subject_identify(struct subject *subject, const char *name)
{
    pid_t pid = subject->space.pid;
    g_autofree char *command = procfs_command(pid);
    subject->row.name =
        name ? g_intern_string(name) : task_name(&(struct task){ .pid = pid, .tid = pid });
    subject->row.name = subject->row.name ? subject->row.name : "?";
    subject->row.command = g_intern_string(command);
    subject->executable_id = procfs_executable_id(pid);
}

struct watch *subject_main_watch(const struct subject *subject)
{
    return subject->watches ? known_watch(subject, subject->space.pid) : NULL;
}

static void settle_watch(struct subject *subject, struct watch *watch, struct ledger *ledger)
{
    watch_drain_ring(watch);
    subject->is_damaged |= watch->ring && ring_is_damaged(watch->ring);
    struct thread row = { .process = (int32_t)subject->id, .name = subject->row.name };
    timeline_drain(watch);
    g_auto(Legend) legend = legend_new();
    marks_settle(subject, watch, &legend, ledger);
    timeline_settle(subject, watch, &legend, ledger);
    guint first_count = ledger->counts->len;
    row.counted = counts_settle(subject, watch, ledger);
    peak_memory_note_calls(&subject->memory, &subject->watchers->tree, ledger->counts, first_count);
    watch_settle(watch, row, ledger);
}

/* The caller takes it out of the table. */
static void finish_watch(struct subject *subject, struct watch *watch)
{
    settle_watch(subject, watch, &subject->watchers->ledger);
    if (watch->page) {
        subject->by_slot->pdata[watch->slot] = NULL;
        books_release(subject->shared, watch->page);
        shared_free_slot(subject->shared, watch->slot);
    }
}

static void adopt_slot(struct subject *subject, uint32_t slot)
{
    struct thread_page *page = shared_map_slot(subject->shared, slot);
    if (!page)
        return;
    const struct space *space = &subject->space;
    pid_t tid = page->tid;
    if (space->pid != space->own_pid) {
        pid_t ours = procfs_find_thread(space->pid, tid);
        tid = ours ? ours : tid;
    }
    struct watch *watch = known_watch(subject, tid);
    if (tid <= 0 || (watch && watch->page && !watch->has_ended)) {
        subject->is_damaged = true;
        shared_unmap_slot(page);
        return;
    }
    if (watch && watch->page) /* The id has come round again. */
        finish_watch(subject, watch);
    if (!watch || watch->page)
        watch = add_watch(subject, tid);
    if (tid != space->pid) {
        int64_t earliest_ns = MAX(subject->start_ns, subject->watchers->start_ns);
        watch->start_ns =
            CLAMP((int64_t)page->start_ns, earliest_ns, MAX(watch->start_ns, earliest_ns));
    }
    watch->slot = slot;
    watch->page = page;
    watch->ring = ring_new(page);
    watch->events = shared_map_events(subject->shared, slot);
    subject->by_slot->pdata[slot] = watch;
}

static void scan_slots(struct subject *subject)
{
    if (!subject->shared)
        return;
    struct process_page *page = subject->shared->page;
    uint32_t used = page->slots_used;
    subject->is_damaged |=
        used > subject->shared->settings.slot_limit || used < subject->by_slot->len;
    if (!subject->is_damaged)
        g_ptr_array_set_size(subject->by_slot, (int)used);
    for (uint32_t slot = 0; slot < used && !subject->is_damaged; slot++) {
        uint8_t state = page->slot_states[slot];
        if (!subject->by_slot->pdata[slot] && state >= SLOT_RUNNING)
            adopt_slot(subject, slot);
        struct watch *watch = subject->by_slot->pdata[slot];
        if (watch && state == SLOT_ENDED)
            watch_end(watch, true);
        subject->is_damaged |= state > SLOT_ENDED || (watch && state < SLOT_RUNNING);
    }
}

struct watch *subject_watch(struct subject *subject, pid_t tid)
{
    if (!known_watch(subject, tid))
        scan_slots(subject);
    struct watch *watch = known_watch(subject, tid);
    if (watch || task_is_gone(&(struct task){ .pid = subject->space.pid, .tid = tid }))
        return watch;
    return add_watch(subject, tid);
}

static void find_threads(struct subject *subject)
{
    /* A main thread that has called pthread_exit stays in the kernel's count. */
    guint known = g_hash_table_size(subject->watches) + !subject_main_watch(subject);
    if (procfs_thread_count(subject->space.pid) <= (int)known)
        return;
    g_autoptr(GArray) tids = procfs_threads(subject->space.pid);
    for (guint i = 0; i < tids->len; i++)
        subject_watch(subject, g_array_index(tids, pid_t, i));
}

static enum process_ending ending_of(const struct subject *subject)
{
    return subject->shared && !subject->is_damaged ? subject->shared->page->ending : ENDING_NONE;
}

bool subject_is_in_exec(const struct subject *subject)
{
    return ending_of(subject) == ENDING_EXEC;
}

/* Between an exec and the next hello, nothing that we know of the process holds. */
static enum subject_news await_exec(struct subject *subject)
{
    pid_t pid = subject->space.pid;
    if (procfs_thread_count(pid) <= 1 && task_is_gone(&(struct task){ .pid = pid, .tid = pid }))
        return SUBJECT_GONE;
    bool expects_hello =
        !subject->next_is_unfollowed && clock_now_ns() - subject->exec_began_ns < NS_PER_S;
    return expects_hello || procfs_executable_id(pid) == subject->executable_id ? SUBJECT_IDLE
                                                                                : SUBJECT_REPLACED;
}

static bool poll_watches(struct subject *subject)
{
    bool has_run = false;
    subject->locks.page = subject->shared ? subject->shared->page : NULL;
    locks_forget_quiet(&subject->locks);
    FOR_EACH_WATCH (watch, subject) {
        watch_poll(watch);
        has_run |= watch->has_run || watch->is_gone;
        if (!watch->is_gone)
            continue;
        /* It may have ended since the slots were scanned. */
        if (watch->page && subject->shared->page->slot_states[watch->slot] == SLOT_ENDED)
            watch_end(watch, true);
        finish_watch(subject, watch);
        g_hash_table_iter_remove(&iterator);
    }
    return has_run;
}

enum subject_news subject_poll(struct subject *subject)
{
    if (subject->is_held)
        return SUBJECT_IDLE;
    subject_answer(subject);
    inbox_drain(subject->inbox);
    if (subject_is_in_exec(subject))
        return await_exec(subject);
    scan_slots(subject);
    if (!poll_watches(subject))
        return SUBJECT_IDLE;
    if (!subject->row.ending)
        find_threads(subject);
    if (g_hash_table_size(subject->watches) == 0)
        return SUBJECT_GONE;
    uint64_t executable_id = procfs_executable_id(subject->space.pid);
    bool has_changed = executable_id && executable_id != subject->executable_id;
    return has_changed && !subject_is_in_exec(subject) ? SUBJECT_REPLACED : SUBJECT_RAN;
}

void subject_limit_time(struct subject *subject, int64_t end_ns)
{
    FOR_EACH_WATCH (watch, subject)
        if (!watch->end_limit_ns)
            watch->end_limit_ns = end_ns;
}

/* The thread that has announced an exit or an exec, or NULL. */
static struct watch *ending_watch(const struct subject *subject)
{
    uint32_t slot = (uint32_t)subject->shared->page->ending_slot;
    return slot < subject->by_slot->len ? subject->by_slot->pdata[slot] : NULL;
}

static void note_exit(struct subject *subject)
{
    const struct watch *caller = ending_watch(subject);
    int64_t now_ns = clock_now_ns(), exit_ns = caller ? (int64_t)caller->page->end_ns : 0;
    if (!subject->row.ending && exit_ns > subject->start_ns && exit_ns < now_ns) {
        subject_limit_time(subject, exit_ns);
        subject->exit_hold_ns = MIN(now_ns - exit_ns, ACCOUNTS_TIMEOUT_NS);
    }
    FOR_EACH_WATCH (watch, subject)
        watch_exit(watch, watch == caller);
    subject->row.ending = "exit";
    subject->row.exit_status = subject->shared->page->exit_status & 0xff;
}

static void note_ending(struct subject *subject, enum process_ending ending)
{
    peak_memory_note_ending(&subject->memory, subject->space.pid, subject->shared);
    if (ending == ENDING_EXIT) {
        note_exit(subject);
        return;
    }
    FOR_EACH_WATCH (watch, subject) {
        watch_catch_up(watch);
        if (watch->page)
            perf_timer_stop(&watch->perf_timer, watch->page);
    }
    subject->exec_began_ns = clock_now_ns();
}

static void answer_collector(struct subject *subject)
{
    FOR_EACH_WATCH (watch, subject)
        if (watch->page && atomic_exchange(&watch->page->has_question, false))
            watch_drain_ring(watch);
    inbox_drain(subject->inbox);
}

void subject_answer(struct subject *subject)
{
    struct process_page *page = subject->shared ? subject->shared->page : NULL;
    uint32_t asked = page ? page->asked : 0;
    if (!page || asked == page->answered)
        return;
    scan_slots(subject);
    answer_collector(subject);
    FOR_EACH_WATCH (watch, subject)
        watch_check_perf_timer(watch);
    enum process_ending ending = ending_of(subject);
    if (ending != ENDING_NONE)
        note_ending(subject, ending);
    page->answered = asked;
    syscall(SYS_futex, &page->answered, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void subject_drain_events(struct subject *subject)
{
    if (subject->is_held || subject_is_in_exec(subject))
        return;
    scan_slots(subject);
    FOR_EACH_WATCH (watch, subject)
        timeline_drain(watch);
}

void subject_restart(struct subject *subject)
{
    scan_slots(subject);
    find_threads(subject);
    FOR_EACH_WATCH (watch, subject) {
        watch_restart(watch);
        counts_restart(subject, watch);
        marks_restart(subject, watch);
        timeline_restart(watch);
    }
    inbox_restart(subject->inbox);
}

void subject_settle(struct subject *subject, struct ledger *ledger)
{
    scan_slots(subject); /* A thread that has just begun would pass for one without the runtime. */
    FOR_EACH_WATCH (watch, subject)
        settle_watch(subject, watch, ledger);
    inbox_settle(subject->inbox, (int32_t)subject->id, ledger);
    troubles_note(subject, ledger);
}

/* The thread that called exec lives on as the main thread, with the same accounts. */
static void hand_over(const struct subject *subject, struct watch *heir)
{
    const struct watch *caller = subject_is_in_exec(subject) ? ending_watch(subject) : NULL;
    caller = caller ? caller : subject_main_watch(subject);
    if (!caller || !heir)
        return;
    heir->base = heir->last = caller->last;
    heir->start_ns = heir->polled_ns = caller->polled_ns;
}

void subject_end(struct subject *subject, struct subject *successor)
{
    scan_slots(subject);
    if (successor) {
        subject->row.ending = "exec";
        hand_over(subject, subject_main_watch(successor));
    }
    subject_settle(subject, &subject->watchers->ledger);
    peak_memory_finish(&subject->memory, &subject->space);
    release(subject);
}
