#include "record/collect/offcpu/wait_object.h"

#include "record/collect/offcpu/fd_names.h"
#include "record/collect/offcpu/wait_type.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

static const struct object nothing = { .kind = OBJECT_NONE };

/* Takes over the text, which may be NULL. */
static struct object described_as(char *text)
{
    struct object object = { text ? OBJECT_TEXT : OBJECT_NONE, 0, g_quark_from_string(text) };
    g_free(text);
    return object;
}

static struct object variable_at(struct space *space, uint64_t addr)
{
    const struct image *image = space_find_data(space, &addr);
    return image ? (struct object){ OBJECT_VARIABLE, image->id, addr } : nothing;
}

static char *path_at(const struct task *task, uint64_t addr)
{
    char path[PATH_MAX];
    size_t size = task_read_memory(task, addr, path, sizeof path);
    return size && *path && memchr(path, '\0', size) ? g_strdup(path) : NULL;
}

static int only_polled(const struct task *task, const struct stop *stop)
{
    struct pollfd polled;
    return (uint32_t)stop->arguments[1] == 1 && task_read_memory(task, stop->arguments[0], &polled,
                                                                 sizeof polled) == sizeof polled
               ? polled.fd
               : -1;
}

static struct object child_of(const struct task *task, const struct space *space, pid_t chosen)
{
    if (chosen > 0 && space->pid == space->own_pid)
        return (struct object){ OBJECT_PROCESS, 0, (uint64_t)chosen };
    g_autoptr(GArray) children = task_children(task);
    if (children->len != 1 || procfs_thread_count(task->pid) != 1)
        return nothing;
    return (struct object){ OBJECT_PROCESS, 0, (uint64_t)g_array_index(children, pid_t, 0) };
}

struct object objects_find(const struct task *task, const struct stop *stop, int32_t way,
                           struct space *space)
{
    const uint64_t *arguments = stop->arguments;
    switch (waits_argument(way)) {
    case ARGUMENT_VARIABLE:
        return variable_at(space, arguments[0]);
    case ARGUMENT_THREAD:
        return (struct object){ OBJECT_THREAD, 0, (uint32_t)arguments[2] };
    case ARGUMENT_DESCRIPTOR:
        return described_as(descriptors_describe(&space->sockets, task, (int)arguments[0]));
    case ARGUMENT_POLLED:
        return described_as(descriptors_describe(&space->sockets, task, only_polled(task, stop)));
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
