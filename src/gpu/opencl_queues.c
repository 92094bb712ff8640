#include "gpu/opencl_queues.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

struct device {
    struct device *next;
    cl_device_id handle;
    uint32_t number;
    int64_t offset_ns; /* From its clock to ours. */
    bool has_offset;
};

struct command {
    TAILQ_ENTRY(command) links;
    struct queue *queue; /* NULL once it is reported. */
    struct device *device;
    /* The event keeps the program's context alive, so it goes as soon as the queue, the launch
     * and any collection are done with it. The rest stays for the callback. */
    cl_event event;
    _Atomic int event_users, users;
    struct gpu_message work;
    uint64_t returned_ns;
    char name[];
};

/* It is used again for the next queue with the same handle, since its commands keep that alive. */
struct queue {
    struct queue *next;
    cl_command_queue handle;
    struct device *device;
    uint32_t number;
    TAILQ_HEAD(, command) commands;
};

/* It is never held during a call of OpenCL, whose own locks the program's callbacks may hold. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *devices;
static struct queue *queues;
static uint32_t queue_count;
static pid_t owner;

static struct queue *find_queue(cl_command_queue handle)
{
    struct queue *queue = queues;
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

static struct device *find_device(cl_device_id handle, const char *name)
{
    struct device *device = devices;
    while (device && device->handle != handle)
        device = device->next;
    if (device || !(device = malloc(sizeof *device)))
        return device;
    *device = (struct device){ devices, handle, .number = devices ? devices->number + 1 : 0 };
    gpu_writer_send((struct gpu_message){ GPU_DEVICE, GPU_OPENCL, .device = device->number }, name);
    return devices = device;
}

static uint64_t device_time(cl_event event, cl_profiling_info which)
{
    cl_ulong ns = 0;
    return opencl.clGetEventProfilingInfo(event, which, sizeof ns, &ns, NULL) ? 0 : ns;
}

/* The device stamped the command as queued during the launch. So each launch bounds the offset
 * between the clocks, which moves only as far as it must, and follows their drift. */
static int64_t learn_offset(struct device *device, const struct command *command,
                            uint64_t queued_ns)
{
    int64_t least_ns = (int64_t)(command->work.launched_ns - queued_ns);
    int64_t most_ns = (int64_t)(command->returned_ns - queued_ns);
    if (!device->has_offset || device->offset_ns < least_ns)
        device->offset_ns = least_ns;
    else if (device->offset_ns > most_ns)
        device->offset_ns = most_ns;
    device->has_offset = true;
    return device->offset_ns;
}

static void let_go(struct command *command)
{
    if (--command->users == 0)
        free(command);
}

static void let_go_of_event(struct command *command)
{
    if (--command->event_users > 0)
        return;
    opencl.clReleaseEvent(command->event);
    let_go(command);
}

/* Of those who race here, each returns only when the command is in the ring. Returns whether this
 * was the first, which must let go of the event for the queue. */
static bool report(struct command *command, cl_int status)
{
    uint64_t queued_ns = device_time(command->event, CL_PROFILING_COMMAND_QUEUED);
    uint64_t start_ns = device_time(command->event, CL_PROFILING_COMMAND_START);
    uint64_t end_ns = device_time(command->event, CL_PROFILING_COMMAND_END);
    pthread_mutex_lock(&lock);
    struct queue *queue = command->queue;
    if (queue) {
        TAILQ_REMOVE(&queue->commands, command, links);
        command->queue = NULL;
        if (status != CL_COMPLETE) {
            command->work.stage = GPU_FAILED;
        } else if (start_ns && end_ns) {
            int64_t offset_ns =
                learn_offset(command->device, command, queued_ns ? queued_ns : start_ns);
            command->work.start_ns = start_ns + (uint64_t)offset_ns;
            command->work.end_ns = end_ns + (uint64_t)offset_ns;
        }
        gpu_writer_send(command->work, command->name);
        gpu_writer_add_unreported(GPU_OPENCL, -1);
    }
    pthread_mutex_unlock(&lock);
    return queue;
}

/* The driver keeps the event alive until this returns. */
static void on_completion(cl_event event, cl_int status, void *command)
{
    (void)event;
    if (report(command, status))
        let_go_of_event(command);
    let_go(command);
}

/* Looks at the oldest few, since a queue may run out of order. Returns whether to go on. */
static bool collect_oldest(struct queue *queue)
{
    enum { FEW = 16 };
    struct command *oldest[FEW], *command;
    int count = 0, ended = 0;
    pthread_mutex_lock(&lock);
    for (command = TAILQ_FIRST(&queue->commands); command && count < FEW;
         command = TAILQ_NEXT(command, links)) {
        command->event_users++;
        oldest[count++] = command;
    }
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < count; i++) {
        cl_int status = CL_COMPLETE; /* Below it lie the errors. */
        opencl.clGetEventInfo(oldest[i]->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                              &status, NULL);
        ended += status <= CL_COMPLETE;
        if (status <= CL_COMPLETE && report(oldest[i], status))
            oldest[i]->event_users--;
        let_go_of_event(oldest[i]);
    }
    return command && ended > 0;
}

void queues_collect(void)
{
    pthread_mutex_lock(&lock);
    struct queue *queue = queues;
    pthread_mutex_unlock(&lock);
    for (; queue; queue = queue->next)
        while (collect_oldest(queue))
            continue;
}

static void collect_at_exit(void)
{
    if (getpid() == owner) /* A forked child lacks the driver's threads. */
        queues_collect();
}

void queues_add(cl_command_queue handle)
{
    cl_device_id device_handle = NULL;
    char name[256] = "";
    opencl.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device_handle,
                                 NULL);
    opencl.clGetDeviceInfo(device_handle, CL_DEVICE_NAME, sizeof name - 1, name, NULL);

    pthread_mutex_lock(&lock);
    /* Only now, so that it runs before the driver's own handlers. */
    if (!owner && atexit(collect_at_exit) == 0)
        owner = getpid();
    struct device *device = find_device(device_handle, name);
    struct queue *queue = find_queue(handle);
    if (device && !queue && (queue = malloc(sizeof *queue))) {
        *queue = (struct queue){ queues, .handle = handle };
        TAILQ_INIT(&queue->commands);
        queues = queue;
    }
    if (device && queue) {
        queue->device = device;
        queue->number = queue_count++;
    }
    pthread_mutex_unlock(&lock);
}

void queues_expect(cl_command_queue handle, cl_event event, struct gpu_message work,
                   const char *name, uint64_t returned_ns)
{
    gpu_writer_add_unreported(GPU_OPENCL, 1);
    size_t name_bytes = strlen(name) + 1;
    pthread_mutex_lock(&lock);
    struct queue *queue = find_queue(handle);
    struct command *command = queue ? malloc(sizeof *command + name_bytes) : NULL;
    if (command) {
        work.device = queue->device->number;
        work.stream = queue->number;
        *command = (struct command){ .queue = queue,
                                     .device = queue->device,
                                     .event = event,
                                     .event_users = 2,
                                     .users = 2,
                                     .work = work,
                                     .returned_ns = returned_ns };
        memcpy(command->name, name, name_bytes);
        TAILQ_INSERT_TAIL(&queue->commands, command, links);
    }
    pthread_mutex_unlock(&lock);
    if (!command) {
        opencl.clReleaseEvent(event);
        return;
    }
    if (opencl.clSetEventCallback(event, CL_COMPLETE, on_completion, command) != CL_SUCCESS)
        command->users--;
    let_go_of_event(command);
}
