#include "gpu/opencl_queues.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct device {
    struct device *next;
    cl_device_id handle;
    uint32_t number;
    int64_t offset_ns; /* From its clock to ours. */
    bool has_offset;
};

struct command {
    struct command *next;
    cl_event event;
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
    bool hides_profiling;
    struct command *first, **end;
};

/* It is never held during a call of OpenCL, whose own locks the program's callbacks may hold. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *devices;
static struct queue *queues;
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
    outbox_send((struct gpu_message){ GPU_DEVICE, GPU_OPENCL, .device = device->number }, name);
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
    pthread_mutex_lock(&lock);
    if (!device->has_offset || (queued_ns && device->offset_ns < least_ns))
        device->offset_ns = least_ns;
    else if (queued_ns && device->offset_ns > most_ns)
        device->offset_ns = most_ns;
    device->has_offset = true;
    int64_t offset_ns = device->offset_ns;
    pthread_mutex_unlock(&lock);
    return offset_ns;
}

static void report(struct device *device, struct command *command)
{
    uint64_t queued_ns = device_time(command->event, CL_PROFILING_COMMAND_QUEUED);
    uint64_t start_ns = device_time(command->event, CL_PROFILING_COMMAND_START);
    uint64_t end_ns = device_time(command->event, CL_PROFILING_COMMAND_END);
    if (start_ns && end_ns) {
        int64_t offset_ns = learn_offset(device, command, queued_ns ? queued_ns : start_ns);
        command->work.start_ns = start_ns + (uint64_t)offset_ns;
        command->work.end_ns = end_ns + (uint64_t)offset_ns;
    }
    outbox_send(command->work, command->name);
    outbox_add_unreported(-1);
    opencl.clReleaseEvent(command->event);
    free(command);
}

static bool has_ended(const struct command *command)
{
    cl_int status = CL_COMPLETE;
    opencl.clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL);
    return status <= CL_COMPLETE; /* Below it lie the errors. */
}

static struct command *take_first(struct queue *queue)
{
    pthread_mutex_lock(&lock);
    struct command *command = queue->first;
    if (command && !(queue->first = command->next))
        queue->end = &queue->first;
    pthread_mutex_unlock(&lock);
    return command;
}

static void put_back(struct queue *queue, struct command *command)
{
    pthread_mutex_lock(&lock);
    if (!(command->next = queue->first))
        queue->end = &command->next;
    queue->first = command;
    pthread_mutex_unlock(&lock);
}

/* In a queue that runs out of order, those behind an unfinished command wait for it here. */
static void collect(struct queue *queue, bool is_last_chance)
{
    for (struct command *command; (command = take_first(queue));) {
        if (has_ended(command)) {
            report(queue->device, command);
        } else if (!is_last_chance) {
            put_back(queue, command);
            return;
        }
    }
}

static void collect_all(bool is_last_chance)
{
    pthread_mutex_lock(&lock);
    struct queue *queue = queues;
    pthread_mutex_unlock(&lock);
    for (; queue; queue = queue->next)
        collect(queue, is_last_chance);
}

void queues_collect(void)
{
    collect_all(false);
}

static void collect_at_exit(void)
{
    if (getpid() == owner) /* A forked child lacks the driver's threads. */
        collect_all(true);
}

void queues_add(cl_command_queue handle, bool hides_profiling)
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
        *queue = (struct queue){ queues, handle, .number = queues ? queues->number + 1 : 0,
                                 .end = &queue->first };
        queues = queue;
    }
    if (device && queue) {
        queue->device = device;
        queue->hides_profiling = hides_profiling;
    }
    pthread_mutex_unlock(&lock);
}

bool queues_hide_profiling(cl_command_queue handle)
{
    pthread_mutex_lock(&lock);
    const struct queue *queue = find_queue(handle);
    bool hides = queue && queue->hides_profiling;
    pthread_mutex_unlock(&lock);
    return hides;
}

void queues_expect(cl_command_queue handle, cl_event event, struct gpu_message work,
                   const char *name, uint64_t returned_ns)
{
    outbox_add_unreported(1);
    size_t name_bytes = strlen(name) + 1;
    pthread_mutex_lock(&lock);
    struct queue *queue = find_queue(handle);
    struct command *command = queue ? malloc(sizeof *command + name_bytes) : NULL;
    if (command) {
        work.device = queue->device->number;
        work.stream = queue->number;
        *command = (struct command){ NULL, event, work, returned_ns };
        memcpy(command->name, name, name_bytes);
        *queue->end = command;
        queue->end = &command->next;
    }
    pthread_mutex_unlock(&lock);
    if (command)
        collect(queue, false);
    else
        opencl.clReleaseEvent(event);
}
