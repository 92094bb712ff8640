#include "record/collect/cpu/perf_timer.h"

#include "record/clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A thread that ends sooner would get no sample from the timer. */
static const int64_t least_cpu_ns = 4 * NS_PER_MS;
/* The kernel reprograms the timer at each context switch of its thread. Above this rate, that would
 * cost the thread more than 1%. */
static const int64_t most_switches_per_s = 4000, counting_ns = 50 * NS_PER_MS;

static int open_event(pid_t tid, int64_t period_ns)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = (uint64_t)period_ns,
        /* A period that ended before its signal was set up would be signalled at the exec. */
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .remove_on_exec = 1, /* The next program has no handler. This needs Linux 5.13. */
        .wakeup_events = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A seccomp filter, such as systemd's, may end the process that tries. The child sends no SIGCHLD
 * when it ends, so the wait for the program is not disturbed. */
static bool survives_trying(void)
{
    if (prctl(PR_GET_SECCOMP) == 0)
        return true;
    pid_t child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        syscall(SYS_exit_group, open_event(0, NS_PER_S) < 0);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, __WCLONE) == child && status == 0;
}

/* A real-time kernel sends the signal late, when the program's thread may have entered a system
 * call. */
static int open_trial_event(void)
{
    bool may_try = !g_file_test("/sys/kernel/realtime", G_FILE_TEST_EXISTS) && survives_trying();
    return may_try ? open_event(0, NS_PER_S) : -1;
}

bool perf_timer_is_allowed(void)
{
    int fd = open_trial_event();
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* The first event on a machine waits some milliseconds for every processor, so a thread of its own
 * opens one and keeps it open. */
static void *try_perf(void *context)
{
    struct perf_permit *permit = context;
    permit->fd = open_trial_event();
    permit->state = permit->fd >= 0 ? PERF_ALLOWED : PERF_FORBIDDEN;
    return NULL;
}

static bool is_allowed(struct perf_permit *permit)
{
    if (permit->state == PERF_UNTRIED) {
        permit->state = PERF_TRYING;
        permit->thread = g_thread_new("try perf", try_perf, permit);
    }
    return permit->state == PERF_ALLOWED;
}

void perf_permit_clear(struct perf_permit *permit)
{
    g_clear_pointer(&permit->thread, g_thread_join);
    if (permit->state == PERF_ALLOWED)
        close(permit->fd);
}

static int64_t choose_period(struct perf_timer *timer, const struct perf_timer_target *target)
{
    int64_t period_ns = (int64_t)((double)target->period_ns * g_random_double_range(0.5, 1.5));
    timer->period_set_cpu_ns = target->schedstat.cpu_ns;
    target->page->perf_period_ns = (uint64_t)period_ns;
    return period_ns;
}

/* Half of the descriptors are kept free for the processes that connect to the recorder. */
static bool has_many_more(int fd)
{
    return fd < sysconf(_SC_OPEN_MAX) / 2;
}

/* This is asked after the event has been opened. An exec that comes later removes the event, and
 * one that came earlier has reset the handler, without which the signal would end the program. */
static bool can_take_signal(const struct perf_timer_target *target)
{
    return target->page->accepts_perf_timer && task_catches_signal(target->task, SIGNAL_SETXID);
}

static void start(struct perf_timer *timer, const struct perf_timer_target *target)
{
    int64_t period_ns = choose_period(timer, target);
    target->page->perf_from_ns = (uint64_t)(clock_now_ns() + period_ns / 2);
    timer->fd = open_event(target->task->tid, period_ns);
    timer->is_running = timer->fd >= 0;
    struct f_owner_ex owner = { F_OWNER_TID, target->task->tid };
    timer->has_failed = !timer->is_running || !has_many_more(timer->fd) ||
                        !can_take_signal(target) || fcntl(timer->fd, F_SETOWN_EX, &owner) != 0 ||
                        fcntl(timer->fd, F_SETSIG, SIGNAL_SETXID) != 0 ||
                        fcntl(timer->fd, F_SETFL, O_ASYNC) != 0 ||
                        ioctl(timer->fd, PERF_EVENT_IOC_ENABLE, 0) != 0;
    if (timer->has_failed)
        perf_timer_stop(timer, target->page);
}

void perf_timer_close(struct perf_timer *timer)
{
    if (timer->is_running)
        close(timer->fd);
    timer->is_running = false;
}

void perf_timer_stop(struct perf_timer *timer, struct thread_page *page)
{
    perf_timer_close(timer);
    page->perf_period_ns = 0;
}

static void count_switches(struct perf_timer *timer, const struct perf_timer_target *target)
{
    int64_t elapsed_ns = target->now_ns - timer->counted_since_ns;
    if (elapsed_ns < counting_ns)
        return;
    int64_t switches = target->schedstat.dispatches - timer->dispatches_then;
    timer->switches_too_often =
        (double)switches > (double)most_switches_per_s * clock_seconds(elapsed_ns);
    timer->counted_since_ns = target->now_ns;
    timer->dispatches_then = target->schedstat.dispatches;
}

void perf_timer_update(struct perf_timer *timer, struct perf_permit *permit,
                       const struct perf_timer_target *target)
{
    count_switches(timer, target);
    if (!target->page->accepts_perf_timer || target->holds_back_signals ||
        timer->switches_too_often) {
        perf_timer_stop(timer, target->page);
    } else if (!timer->is_running) {
        if (!timer->has_failed && target->schedstat.cpu_ns >= least_cpu_ns && is_allowed(permit))
            start(timer, target);
    } else if (target->schedstat.cpu_ns - timer->period_set_cpu_ns >=
               PERF_SAMPLES_PER_PERIOD * target->period_ns) {
        ioctl(timer->fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ choose_period(timer, target) });
    }
}
