/* Uses OpenCL from two threads and queues, and prints what it is told and what it measures.
 * Usage: opencl-user work|abandon|launches */
#include "clocks.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ITEMS = 1024 };

static cl_context context;
static cl_device_id device;
static cl_program program;
static cl_mem buffer;

static void require(cl_int status)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(EXIT_FAILURE);
    }
}

static cl_kernel kernel_named(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    require(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    return kernel;
}

/* A macro, so that its user is the caller. */
#define LAUNCH(queue, kernel, event)                                                               \
    require(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){ ITEMS / 4, 4 },             \
                                   (size_t[]){ 32, 2 }, 0, NULL, event))

KEEP void launch(cl_command_queue queue, cl_kernel kernel)
{
    LAUNCH(queue, kernel, NULL);
}

/* Their frames are alike, so the stacks differ in one return address. */
KEEP void by_left(cl_command_queue queue, cl_kernel kernel)
{
    launch(queue, kernel);
    __asm__ volatile("");
}

KEEP void by_right(cl_command_queue queue, cl_kernel kernel)
{
    launch(queue, kernel);
    __asm__ volatile("");
}

KEEP void *measure(void *unused)
{
    cl_queue_properties asked[] = { CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0 };
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, asked, NULL);
    cl_kernel kernel = kernel_named("slow");
    cl_ulong sum_ns = 0, start_ns, end_ns;
    for (int i = 0; i < 10; i++) {
        cl_event event;
        LAUNCH(queue, kernel, &event);
        require(clWaitForEvents(1, &event));
        require(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start_ns, NULL));
        require(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end_ns, NULL));
        require(clReleaseEvent(event));
        sum_ns += end_ns - start_ns;
    }
    fprintf(stderr, "slow %.9f\n", (double)sum_ns / 1e9);
    require(clReleaseCommandQueue(queue));
    return unused;
}

KEEP void work(cl_command_queue queue, cl_kernel quick)
{
    static int numbers[ITEMS];
    pthread_t thread;
    require(clEnqueueFillBuffer(queue, buffer, &(int){ 1 }, 4, 0, sizeof numbers, 0, NULL, NULL));
    require(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 400, numbers, 0, NULL, NULL));
    pthread_create(&thread, NULL, measure, NULL);
    for (int i = 0; i < 100; i++)
        (i % 4 ? by_left : by_right)(queue, quick);
    pthread_join(thread, NULL);

    cl_event event;
    cl_command_queue_properties flags = 99;
    require(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, &event));
    require(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    printf("numbers %d %d\nflags %d\ntiming %d\nrefusal %d\n", numbers[0], numbers[ITEMS - 1],
           (int)flags,
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &(cl_ulong){ 0 }, NULL),
           clEnqueueReadBuffer(queue, NULL, CL_TRUE, 0, 4, numbers, 0, NULL, NULL));
}

int main(int argc, char **argv)
{
    const char *text = "#define I (get_global_id(0) * 4 + get_global_id(1))\n"
                       "kernel void quick(global int *n) { n[I]++; }\n"
                       "kernel void slow(global int *n) { uint x = I;\n"
                       "  for (int i = 0; i < 50000; i++) x = x * x + 3; if (x == 5) n[0] = 0; }";
    cl_platform_id platform;
    require(clGetPlatformIDs(1, &platform, NULL));
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    require(clBuildProgram(program, 1, &device, "", NULL, NULL));
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, ITEMS * sizeof(int), NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel quick = kernel_named("quick");

    if (strcmp(argv[argc - 1], "abandon") == 0) {
        launch(queue, quick);
        require(clFinish(queue));
        cl_event never = clCreateUserEvent(context, NULL);
        require(clEnqueueTask(queue, quick, 1, &never, NULL));
        _exit(0);
    }
    if (strcmp(argv[argc - 1], "launches") != 0) {
        work(queue, quick);
        return 0;
    }
    for (int i = 1; i <= 50000; i++) {
        launch(queue, quick);
        if (i % 100 == 0)
            require(clFinish(queue));
    }
}
