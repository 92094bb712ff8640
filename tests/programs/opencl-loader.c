/* Stands in for an OpenCL loader, with the driver that the first argument names, and fills a buffer
 * five times. With the second argument "layers" it starts and ends the layer in OPENCL_LAYERS as
 * Khronos's loader of 2026 does, which never calls clInitLayer. Otherwise it ignores layers, as
 * some vendors' loaders do. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef cl_int list_platforms(cl_uint, cl_platform_id *, cl_uint *);
typedef cl_int init_layer(cl_uint, const void *, cl_uint *, void ***, const cl_ulong *);

static void fill(const cl_icd_dispatch *cl, cl_platform_id platform)
{
    cl_device_id device;
    cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = cl->clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem buffer = cl->clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, NULL);
    for (int i = 0; i < 5; i++)
        cl->clEnqueueFillBuffer(queue, buffer, &i, sizeof i, 0, 64, 0, NULL, NULL);
    cl->clFinish(queue);
}

int main(int argc, char **argv)
{
    void *driver = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!driver)
        return 1;
    void *(*find)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    cl_platform_id platform;
    ((list_platforms *)find("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    const cl_icd_dispatch *target = *(const cl_icd_dispatch **)platform;
    cl_icd_dispatch calls = *target;
    if (strcmp(argv[2], "layers") != 0) {
        fill(&calls, platform);
        return 0;
    }

    const char *path = getenv("OPENCL_LAYERS");
    void *layer = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!layer)
        return 2;
    init_layer *init = dlsym(layer, "clInitLayerWithProperties");
    cl_int (*deinit)(void) = dlsym(layer, "clDeinitLayer");
    cl_uint count = 0;
    void **entries = NULL;
    if (!init || !deinit ||
        init(sizeof calls / sizeof(void *), target, &count, &entries, NULL) != CL_SUCCESS)
        return 2;
    for (cl_uint i = 0; i < count; i++)
        if (entries[i])
            memcpy((char *)&calls + i * sizeof(void *), &entries[i], sizeof(void *));
    fill(&calls, platform);
    return deinit() != CL_SUCCESS || dlclose(layer) != 0 ? 3 : 0;
}
