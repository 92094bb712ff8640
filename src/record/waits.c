#include "record/waits.h"

#include "binary/symtab.h"
#include "record/image.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

enum { UNKNOWN, JOIN, CONDITION, BARRIER, TIMEOUT, TARE, GPU };

#define CALL(name, kind)                                                                           \
    {                                                                                              \
        SYS_##name,                                                                                \
        {                                                                                          \
            WAIT_##kind, #name                                                                     \
        }                                                                                          \
    }

static const struct {
    int64_t call;
    struct wait wait;
} table[] = {
    [UNKNOWN] = { STOP_UNKNOWN, { WAIT_OTHER, NULL } },
    [JOIN] = { STOP_UNKNOWN, { WAIT_JOIN, "futex" } },
    [CONDITION] = { STOP_UNKNOWN, { WAIT_OTHER, "pthread_cond_wait" } },
    [BARRIER] = { STOP_UNKNOWN, { WAIT_OTHER, "pthread_barrier_wait" } },
    [TIMEOUT] = { STOP_UNKNOWN, { WAIT_SLEEP, "poll" } },
    [TARE] = { STOP_UNKNOWN, { WAIT_OTHER, "tare" } },
    [GPU] = { STOP_UNKNOWN, { WAIT_GPU, NULL } },
    { STOP_PAGE_FAULT, { WAIT_IO, "page fault" } },
    { STOP_SUSPENDED, { WAIT_OTHER, "stopped" } },
    // clang-format off
    CALL(futex, LOCK), CALL(flock, LOCK), CALL(fcntl, LOCK), CALL(semop, LOCK),
    CALL(semtimedop, LOCK),

    CALL(nanosleep, SLEEP), CALL(clock_nanosleep, SLEEP), CALL(rt_sigsuspend, SLEEP),

    CALL(wait4, JOIN), CALL(waitid, JOIN), CALL(clone, JOIN), CALL(clone3, JOIN),

    CALL(read, IO), CALL(readv, IO), CALL(pread64, IO), CALL(preadv, IO), CALL(preadv2, IO),
    CALL(write, IO), CALL(writev, IO), CALL(pwrite64, IO), CALL(pwritev, IO), CALL(pwritev2, IO),
    CALL(recvfrom, IO), CALL(recvmsg, IO), CALL(recvmmsg, IO), CALL(sendto, IO), CALL(sendmsg, IO),
    CALL(sendmmsg, IO), CALL(accept, IO), CALL(accept4, IO), CALL(connect, IO), CALL(ppoll, IO),
    CALL(pselect6, IO), CALL(epoll_pwait, IO), CALL(epoll_pwait2, IO), CALL(io_uring_enter, IO),
    CALL(io_getevents, IO), CALL(io_pgetevents, IO), CALL(io_submit, IO), CALL(sendfile, IO),
    CALL(splice, IO), CALL(tee, IO), CALL(vmsplice, IO), CALL(copy_file_range, IO), CALL(fsync, IO),
    CALL(fdatasync, IO), CALL(sync, IO), CALL(syncfs, IO), CALL(sync_file_range, IO),
    CALL(msync, IO), CALL(openat, IO), CALL(close, IO), CALL(newfstatat, IO), CALL(statx, IO),
    CALL(getdents64, IO), CALL(unlinkat, IO), CALL(mkdirat, IO), CALL(renameat2, IO),
    CALL(ftruncate, IO), CALL(fallocate, IO), CALL(ioctl, IO), CALL(msgrcv, IO), CALL(msgsnd, IO),
    CALL(mq_timedreceive, IO), CALL(mq_timedsend, IO),

    CALL(rt_sigtimedwait, OTHER), CALL(restart_syscall, OTHER), CALL(mmap, OTHER),
    CALL(munmap, OTHER), CALL(mprotect, OTHER), CALL(madvise, OTHER), CALL(brk, OTHER),
    CALL(execve, OTHER),
#ifdef SYS_poll /* Newer processors have only the forms above. */
    CALL(poll, IO), CALL(select, IO), CALL(epoll_wait, IO), CALL(open, IO), CALL(stat, IO),
    CALL(unlink, IO), CALL(rename, IO), CALL(mkdir, IO), CALL(pause, SLEEP), CALL(vfork, JOIN),
#endif
    // clang-format on
};

static int32_t row_of(int64_t call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (table[i].call == call)
            return (int32_t)i;
    return UNKNOWN;
}

static bool is_inside(const GArray *frames, const char *name_part)
{
    enum { LIBC_DEPTH = 5 };
    for (guint i = 0; frames && i < MIN(frames->len, LIBC_DEPTH); i++) {
        const struct unwind_frame *frame = &g_array_index(frames, struct unwind_frame, i);
        const struct image *image = frame->owner;
        const struct symbol *symbol =
            image->binary ? symtab_at(symtab_of(image->binary), frame->addr) : NULL;
        if (symbol && symbol->name && strstr(symbol->name, name_part))
            return true;
    }
    return false;
}

static int32_t classify_futex(const struct stop *stop, pid_t pid, const GArray *frames)
{
    uint64_t operation = stop->arguments[1];
    pid_t value = (pid_t)stop->arguments[2];
    /* pthread_join waits for the kernel to clear the other thread's id. */
    if (!(operation & FUTEX_PRIVATE_FLAG) && value > 2 &&
        !task_is_gone(&(struct task){ .pid = pid, .tid = value }))
        return JOIN;
    if (is_inside(frames, "pthread_barrier_wait"))
        return BARRIER;
    /* A condition's wait also takes its mutex again, but that is a plain FUTEX_WAIT. */
    if ((operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET && is_inside(frames, "pthread_cond_"))
        return CONDITION;
    return row_of(SYS_futex);
}

static bool watches_no_descriptor(const struct stop *stop)
{
    const char *call = table[row_of(stop->call)].wait.call;
    if (call && g_str_has_suffix(call, "poll"))
        return (uint32_t)stop->arguments[1] == 0;
    return call && strstr(call, "select") && (uint32_t)stop->arguments[0] == 0;
}

static bool is_in_runtime(const GArray *frames)
{
    return frames && frames->len &&
           ((const struct image *)g_array_index(frames, struct unwind_frame, 0).owner)->is_runtime;
}

int32_t waits_classify(const struct stop *stop, pid_t pid, const GArray *frames)
{
    enum wait_kind kind = table[row_of(stop->call)].wait.kind;
    /* The runtime also makes an exec or a fork for the program. */
    if (is_in_runtime(frames) && (kind == WAIT_IO || kind == WAIT_LOCK))
        return TARE;
    if (stop->call == SYS_futex)
        return classify_futex(stop, pid, frames);
    return watches_no_descriptor(stop) ? TIMEOUT : row_of(stop->call);
}

int32_t waits_unknown(void)
{
    return UNKNOWN;
}

int32_t waits_for_gpu(void)
{
    return GPU;
}

struct wait waits_describe(int32_t wait)
{
    return table[wait].wait;
}
