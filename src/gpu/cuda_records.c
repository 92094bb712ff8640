#include "gpu/cuda_records.h"

#include "gpu/cuda_calls.h"

#include <stdlib.h>

/* CUPTI holds a buffer back while any record in it is unfinished, so on a busy device only full
 * buffers come back. This size holds about 300 kernels. */
enum { BUFFER_BYTES = 64 << 10 };

/* This is a macro because each kind of record has these fields at different offsets. */
#define WORK_OF(record, work_kind)                                                                 \
    ((struct gpu_message){ .kind = (work_kind),                                                    \
                           .interface = GPU_CUDA,                                                  \
                           .device = (record)->deviceId,                                           \
                           .stream = (record)->streamId,                                           \
                           .count = 1,                                                             \
                           .start_ns = (record)->start,                                            \
                           .end_ns = (record)->end })

void cuda_records_lend(uint8_t **buffer, size_t *size_bytes, size_t *max_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size_bytes = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void send_kernel(const CUpti_ActivityKernel10 *kernel)
{
    struct gpu_message work = WORK_OF(kernel, GPU_KERNEL);
    const int32_t grid[] = { kernel->gridX, kernel->gridY, kernel->gridZ };
    const int32_t block[] = { kernel->blockX, kernel->blockY, kernel->blockZ };
    for (int i = 0; i < 3; i++) {
        work.grid[i] = (uint32_t)grid[i];
        work.block[i] = (uint32_t)block[i];
    }
    cuda_calls_match(kernel->correlationId, &work);
    gpu_writer_send(work, kernel->name ? kernel->name : "[unnamed]");
}

static const char *direction_of(uint8_t kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "device to peer";
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
        return "[unnamed]";
    default:
        return "device to device";
    }
}

static void send_transfer(struct gpu_message work, uint64_t size_bytes, uint32_t correlation,
                          const char *name)
{
    work.size_bytes = size_bytes;
    cuda_calls_match(correlation, &work);
    work.flags = 0; /* The host does not wait for a fill, or for a copy between devices. */
    gpu_writer_send(work, name);
}

static void send_copy(const CUpti_ActivityMemcpy6 *copy)
{
    struct gpu_message work = WORK_OF(copy, GPU_COPY);
    work.count = copy->copyCount > 1 ? (uint32_t)copy->copyCount : 1;
    work.size_bytes = copy->bytes;
    cuda_calls_match(copy->correlationId, &work);
    /* CUDA's rules for when a call waits for its copy depend on the memory, and not only on the
     * function: never within the device, and even an Async copy does if it writes to pageable
     * memory. */
    if (copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOD)
        work.flags = 0;
    if (copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
        work.flags |= GPU_PAGEABLE;
    if (copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
        work.flags |= GPU_PAGEABLE | GPU_SYNCHRONOUS;
    gpu_writer_send(work, direction_of(copy->copyKind));
}

static void send_record(const CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        send_kernel((const void *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        send_copy((const void *)record);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP4 *copy = (const void *)record;
        send_transfer(WORK_OF(copy, GPU_COPY), copy->bytes, copy->correlationId, "device to peer");
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *fill = (const void *)record;
        send_transfer(WORK_OF(fill, GPU_FILL), fill->bytes, fill->correlationId, "fill");
    } else if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
        const CUpti_ActivityDevice5 *device = (const void *)record;
        gpu_writer_send(
            (struct gpu_message){ .kind = GPU_DEVICE, .interface = GPU_CUDA, .device = device->id },
            device->name);
    }
}

void cuda_records_read(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size_bytes,
                       size_t used_bytes)
{
    (void)size_bytes;
    CUpti_Activity *record = NULL;
    while (used_bytes && cupti.ActivityGetNextRecord(buffer, used_bytes, &record) == CUPTI_SUCCESS)
        send_record(record);
    free(buffer);
    size_t dropped = 0;
    cupti.ActivityGetNumDroppedRecords(context, stream, &dropped);
    if (dropped)
        gpu_writer_add_lost(dropped);
}
