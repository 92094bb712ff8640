#include "raster.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <err.h>
#include <stdlib.h>

enum { BLOCK = 128, PICTURE_BYTES = sizeof(unsigned) * SIDE * SIDE };

/* The driver compiles the kernels, so their text is part of the program. */
extern const char kernel_text[];
__asm__(".pushsection .rodata; kernel_text: .incbin \"pixels.h\"; .incbin \"kernels.cl\"; .byte 0;"
        ".popsection");

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS)
        errx(EXIT_FAILURE, "OpenCL could not %s (error %d)", step, status);
}

struct gpu {
    cl_context context;
    cl_command_queue queue;
    cl_kernel rasterise, colour;
};

__attribute__((noinline)) static struct gpu start(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    struct gpu gpu;
    check(clGetPlatformIDs(1, &platform, NULL), "find a driver");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "find a device");
    gpu.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    gpu.queue = clCreateCommandQueue(gpu.context, device, 0, &status);
    check(status, "make a queue");

    const char *texts[] = {
        "#define FUNCTION static\n#define GLOBAL global\n#define KEEP_LEAST atomic_min\n",
        kernel_text
    };
    cl_program program = clCreateProgramWithSource(gpu.context, 2, texts, NULL, &status);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "compile the kernels");
    gpu.rasterise = clCreateKernel(program, "rasterise", &status);
    gpu.colour = clCreateKernel(program, "colour", &status);
    check(status, "find the kernels");
    return gpu;
}

__attribute__((noinline)) static cl_mem upload(const struct gpu *gpu, const void *bytes,
                                               size_t size)
{
    cl_mem buffer = clCreateBuffer(gpu->context, CL_MEM_READ_ONLY, size, NULL, NULL);
    check(clEnqueueWriteBuffer(gpu->queue, buffer, CL_FALSE, 0, size, bytes, 0, NULL, NULL),
          "copy the mesh");
    return buffer;
}

void draw(const struct mesh *mesh, const struct tile *tiles, int tile_count, unsigned *colours)
{
    struct gpu gpu = start();
    cl_mem vertices = upload(&gpu, mesh->vertices, sizeof(struct vertex) * mesh->vertex_count);
    cl_mem triangles =
        upload(&gpu, mesh->triangles, sizeof(struct triangle) * mesh->triangle_count);
    cl_mem pixels = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, PICTURE_BYTES, NULL, NULL);
    check(clEnqueueFillBuffer(gpu.queue, pixels, &(unsigned){ EMPTY }, sizeof(unsigned), 0,
                              PICTURE_BYTES, 0, NULL, NULL),
          "clear the picture");

    size_t block = BLOCK, threads = (mesh->triangle_count + block - 1) / block * block;
    clSetKernelArg(gpu.rasterise, 0, sizeof(cl_mem), &vertices);
    clSetKernelArg(gpu.rasterise, 1, sizeof(cl_mem), &triangles);
    clSetKernelArg(gpu.rasterise, 2, sizeof(int), &mesh->triangle_count);
    clSetKernelArg(gpu.rasterise, 4, sizeof(cl_mem), &pixels);
    for (int i = 0; i < tile_count; i++) {
        clSetKernelArg(gpu.rasterise, 3, sizeof(struct tile), &tiles[i]);
        check(clEnqueueNDRangeKernel(gpu.queue, gpu.rasterise, 1, NULL, &threads, &block, 0, NULL,
                                     NULL),
              "rasterise");
    }
    threads = SIDE * SIDE;
    clSetKernelArg(gpu.colour, 0, sizeof(cl_mem), &pixels);
    check(clEnqueueNDRangeKernel(gpu.queue, gpu.colour, 1, NULL, &threads, &block, 0, NULL, NULL),
          "colour the picture");
    check(clEnqueueReadBuffer(gpu.queue, pixels, CL_TRUE, 0, PICTURE_BYTES, colours, 0, NULL, NULL),
          "fetch the picture");
}
