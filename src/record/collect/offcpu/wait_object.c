#include "record/collect/offcpu/wait_object.h"

#include "record/collect/offcpu/fd_names.h"
#include "record/collect/offcpu/wait_type.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

static const struct wait_object nothing = { .kind = OBJECT_NONE };

/* Frees `text`, which may be NULL. */
static struct wait_object described_as(char *text)
{
    struct wait_object object = { text ? OBJECT_TEXT : OBJECT_NONE, 0, g_quark_from_string(text) };
    g_free(text);
    return object;
}

static struct wait_object variable_at(struct address_space *space, uint64_t addr)
{
    const struct module_file *module = address_space_find_data(space, &addr);
    return module ? (struct wait_object){ OBJECT_VARIABLE, module->id, addr } : nothing;
}

static char *path_at(const struct task *task, uint64_t addr)
{
    char path[PATH_MAX];
    size_t size = task_read_memory(task, addr, path, sizeof path);
    return size && *path && memchr(path, '\0', size) ? g_strdup(path) : NULL;
}

/* Returns the descriptor of a call of poll that has exactly one, or -1. */
static int only_polled(const struct task *task, const struct syscall_state *syscall)
{
    struct pollfd polled;
    return (uint32_t)syscall->arguments[1] == 1 &&
                   task_read_memory(task, syscall->arguments[0], &polled, sizeof polled) ==
                       sizeof polled
               ? polled.fd
               : -1;
}

/* Returns the child that the call names in `chosen`, or else the only one that it can be waiting
 * for. */
static struct wait_object child_of(const struct task *task, const struct address_space *space,
                                   pid_t chosen)
{
    if (chosen > 0 && space->pid == space->own_pid)
        return (struct wait_object){ OBJECT_PROCESS, 0, (uint64_t)chosen };
    g_autoptr(GArray) children = task_children(task);
    if (children->len != 1 || procfs_thread_count(task->pid) != 1)
        return nothing;
    return (struct wait_object){ OBJECT_PROCESS, 0, (uint64_t)g_array_index(children, pid_t, 0) };
}

struct wait_object wait_object_find(const struct task *task, const struct syscall_state *syscall,
                                    int32_t type, struct address_space *space)
{
    const uint64_t *arguments = syscall->arguments;
    switch (wait_type_argument(type)) {
    case ARGUMENT_VARIABLE:
        return variable_at(space, arguments[0]);
    case ARGUMENT_DESCRIPTOR:
        return described_as(fd_describe(&space->sockets, task, (int)arguments[0]));
    case ARGUMENT_POLLED:
        return described_as(fd_describe(&space->sockets, task, only_polled(task, syscall)));
    case ARGUMENT_PATH:
        return described_as(path_at(task, arguments[0]));
    case ARGUMENT_PATH_AT:
        return described_as(path_at(task, arguments[1]));
    case ARGUMENT_CHILD:
        return child_of(task, space, (pid_t)arguments[0]);
    case ARGUMENT_CHILD_ID:
        return child_of(task, space, arguments[0] == P_PID ? (pid_t)arguments[1] : 0);
    default:
        return nothing;
    }
}
