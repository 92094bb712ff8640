#include "record/collect/gpu/gpu_reader.h"

#include "record/collect/gpu/activities.h"
#include "record/ipc/shared_memory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct gpu_reader {
    struct recording *recording;
    const char *name; /* Of the process. */
    struct gpu_ring *ring;
    uint64_t tail;
    bool is_damaged;
    struct activities *activities;
};

struct gpu_reader *gpu_reader_new(struct recording *recording, const char *process_name, int *fd)
{
    void *page = NULL;
    if ((*fd = shared_memory_create_file(sizeof(struct gpu_ring), &page)) < 0)
        return NULL;
    void *ring = mremap(page, MEMORY_PAGE_BYTES, sizeof(struct gpu_ring), MREMAP_MAYMOVE);
    if (ring == MAP_FAILED) {
        munmap(page, MEMORY_PAGE_BYTES);
        close(*fd);
        return NULL;
    }
    struct gpu_reader *gpu_reader = g_new(struct gpu_reader, 1);
    *gpu_reader = (struct gpu_reader){ recording, process_name, ring,
                                       .activities = activities_new(recording) };
    return gpu_reader;
}

void gpu_reader_free(struct gpu_reader *gpu_reader)
{
    if (!gpu_reader)
        return;
    munmap(gpu_reader->ring, sizeof *gpu_reader->ring);
    activities_free(gpu_reader->activities);
    g_free(gpu_reader);
}

static bool take_message(struct gpu_reader *gpu_reader, uint64_t available_bytes)
{
    const char *bytes = gpu_reader->ring->bytes + gpu_reader->tail % GPU_RING_BYTES;
    struct gpu_message message;
    char text[GPU_MAX_TEXT_BYTES + 1];
    memcpy(&message, bytes, sizeof message);
    if (available_bytes > GPU_RING_BYTES || message.text_bytes > GPU_MAX_TEXT_BYTES ||
        gpu_message_bytes(message.text_bytes) > available_bytes ||
        message.kind >= GPU_MESSAGE_KINDS || message.interface >= GPU_INTERFACES ||
        message.stage >= GPU_STAGES)
        return false;
    *(char *)mempcpy(text, bytes + sizeof message, message.text_bytes) = '\0';
    gpu_reader->tail += gpu_message_bytes(message.text_bytes);
    if (message.kind == GPU_NOTE)
        raw_profile_note(&gpu_reader->recording->raw, "gpu-collector", "%s %s.", gpu_reader->name,
                         text);
    else
        activities_add(gpu_reader->activities, &message, text);
    return true;
}

void gpu_reader_drain(struct gpu_reader *gpu_reader)
{
    if (!gpu_reader)
        return;
    uint64_t head = atomic_load_explicit(&gpu_reader->ring->head, memory_order_acquire);
    while (!gpu_reader->is_damaged && gpu_reader->tail != head)
        gpu_reader->is_damaged = !take_message(gpu_reader, head - gpu_reader->tail);
    atomic_store_explicit(&gpu_reader->ring->tail, head, memory_order_release);
}

void gpu_reader_reset(struct gpu_reader *gpu_reader)
{
    gpu_reader_drain(gpu_reader);
    if (gpu_reader)
        activities_reset(gpu_reader->activities);
}

static void note_gaps(const struct gpu_reader *gpu_reader, struct raw_profile *raw)
{
    static const char *const causes[] = {
        [GPU_CUDA] = "the recording ended first, a CUPTI client that started later (such as "
                     "torch.profiler) took the records, or the copy or graph was empty",
        [GPU_OPENCL] = "the recording ended first",
    };
    uint64_t lost = gpu_reader->ring->lost;
    if (gpu_reader->is_damaged)
        raw_profile_note(raw, "damaged", "%s wrote over tare's memory, so GPU work is missing.",
                         gpu_reader->name);
    if (lost)
        raw_profile_note(raw, "gpu-dropped",
                         "%" PRIu64
                         " GPU records of %s were dropped, so its counts and times are too "
                         "low.",
                         lost, gpu_reader->name);
    for (int interface = 0; interface < GPU_INTERFACES; interface++) {
        int64_t count = gpu_reader->ring->unreported[interface];
        if (count > 0)
            raw_profile_note(
                raw, "gpu-unreported", "%" PRId64 " %s by %s %s no record, and %s in no count: %s.",
                count, count == 1 ? "launch" : "launches", gpu_reader->name,
                count == 1 ? "has" : "have", count == 1 ? "is" : "are", causes[interface]);
    }
    if (gpu_reader->ring->is_buffering)
        raw_profile_note(
            raw, "gpu-unflushed",
            "The recording ended before %s ran its exit handlers, so CUPTI may still have "
            "held its latest GPU work: a quarter second of it, and on a busy device some "
            "300 more records for each thread.",
            gpu_reader->name);
}

void gpu_reader_flush(struct gpu_reader *gpu_reader, int32_t process, struct raw_profile *raw)
{
    if (!gpu_reader)
        return;
    gpu_reader_drain(gpu_reader);
    activities_flush(gpu_reader->activities, process, gpu_reader->name, raw);
    note_gaps(gpu_reader, raw);
}
