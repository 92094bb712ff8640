#include "record/collect/gpu/gpu_reader.h"

#include "record/collect/gpu/activities.h"
#include "record/ipc/shared_memory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct inbox {
    struct watchers *watchers;
    const char *name; /* Of the process. */
    struct gpu_ring *ring;
    uint64_t tail;
    bool is_damaged;
    struct activities *activities;
};

struct inbox *inbox_new(struct watchers *watchers, const char *process_name, int *fd)
{
    void *page = NULL;
    if ((*fd = shared_create_file(sizeof(struct gpu_ring), &page)) < 0)
        return NULL;
    void *ring = mremap(page, MEMORY_PAGE_BYTES, sizeof(struct gpu_ring), MREMAP_MAYMOVE);
    if (ring == MAP_FAILED) {
        munmap(page, MEMORY_PAGE_BYTES);
        close(*fd);
        return NULL;
    }
    struct inbox *inbox = g_new(struct inbox, 1);
    *inbox = (struct inbox){ watchers, process_name, ring, .activities = activities_new(watchers) };
    return inbox;
}

void inbox_free(struct inbox *inbox)
{
    if (!inbox)
        return;
    munmap(inbox->ring, sizeof *inbox->ring);
    activities_free(inbox->activities);
    g_free(inbox);
}

static bool take_message(struct inbox *inbox, uint64_t available_bytes)
{
    const char *bytes = inbox->ring->bytes + inbox->tail % GPU_RING_BYTES;
    struct gpu_message message;
    char text[GPU_MAX_TEXT_BYTES + 1];
    memcpy(&message, bytes, sizeof message);
    if (available_bytes > GPU_RING_BYTES || message.text_bytes > GPU_MAX_TEXT_BYTES ||
        gpu_message_bytes(message.text_bytes) > available_bytes ||
        message.subject >= GPU_SUBJECTS || message.interface >= GPU_INTERFACES ||
        message.stage >= GPU_STAGES)
        return false;
    *(char *)mempcpy(text, bytes + sizeof message, message.text_bytes) = '\0';
    inbox->tail += gpu_message_bytes(message.text_bytes);
    if (message.subject == GPU_NOTE)
        ledger_note(&inbox->watchers->ledger, "gpu-collector", "%s %s.", inbox->name, text);
    else
        activities_add(inbox->activities, &message, text);
    return true;
}

void inbox_drain(struct inbox *inbox)
{
    if (!inbox)
        return;
    uint64_t head = atomic_load_explicit(&inbox->ring->head, memory_order_acquire);
    while (!inbox->is_damaged && inbox->tail != head)
        inbox->is_damaged = !take_message(inbox, head - inbox->tail);
    atomic_store_explicit(&inbox->ring->tail, head, memory_order_release);
}

void inbox_restart(struct inbox *inbox)
{
    inbox_drain(inbox);
    if (inbox)
        activities_restart(inbox->activities);
}

static void note_gaps(const struct inbox *inbox, struct ledger *ledger)
{
    static const char *const causes[] = {
        [GPU_CUDA] = "the recording ended first, a CUPTI client that started later (such as "
                     "torch.profiler) took the records, or the copy or graph was empty",
        [GPU_OPENCL] = "the recording ended first",
    };
    uint64_t lost = inbox->ring->lost;
    if (inbox->is_damaged)
        ledger_note(ledger, "damaged", "%s wrote over tare's memory, so GPU work is missing.",
                    inbox->name);
    if (lost)
        ledger_note(ledger, "gpu-dropped",
                    "%" PRIu64 " GPU records of %s were dropped, so its counts and times are too "
                    "low.",
                    lost, inbox->name);
    for (int interface = 0; interface < GPU_INTERFACES; interface++) {
        int64_t count = inbox->ring->unreported[interface];
        if (count > 0)
            ledger_note(ledger, "gpu-unreported",
                        "%" PRId64 " %s by %s %s no record, and %s in no count: %s.", count,
                        count == 1 ? "launch" : "launches", inbox->name,
                        count == 1 ? "has" : "have", count == 1 ? "is" : "are", causes[interface]);
    }
    if (inbox->ring->is_buffering)
        ledger_note(ledger, "gpu-unflushed",
                    "The recording ended before %s ran its exit handlers, so CUPTI may still have "
                    "held its latest GPU work: a quarter second of it, and on a busy device some "
                    "300 more records for each thread.",
                    inbox->name);
}

void inbox_settle(struct inbox *inbox, int32_t process, struct ledger *ledger)
{
    if (!inbox)
        return;
    inbox_drain(inbox);
    activities_settle(inbox->activities, process, inbox->name, ledger);
    note_gaps(inbox, ledger);
}
