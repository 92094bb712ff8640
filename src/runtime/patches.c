#include "runtime/patches.h"

#include "channel/patch.h"
#include "channel/wire.h"
#include "runtime/runtime.h"
#include "runtime/threads.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_AREAS = 4096 };

/* Changed only under the loader's lock, and read by signal handlers. */
static struct area {
    uint64_t start, bias;
    _Atomic uint32_t code_bytes; /* 0 while the entry is free. */
    uint32_t origin_count;
} areas[MAX_AREAS];
static _Atomic size_t areas_used;

static int64_t reserve_at(uint64_t hint, const struct order *order)
{
    uint64_t size = order->reserve.size_bytes;
    long area = raw(SYS_mmap, hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (raw_failed(area))
        return 0;
    if ((uint64_t)area >= order->reserve.lowest && area + size <= order->reserve.highest)
        return area;
    raw(SYS_munmap, area, size);
    return 0;
}

/* The main thread's stack must be able to grow. */
static int64_t reserve_exactly(const struct order *order)
{
    enum { STACK_ROOM_BYTES = 128 << 20 }; /* The least that the kernel leaves it. */
    bool is_near_stack = threads_main_stack() - order->reserve.lowest < STACK_ROOM_BYTES;
    int64_t area = is_near_stack ? 0 : reserve_at(order->reserve.lowest, order);
    return area ? area : -ENOMEM;
}

int64_t patches_reserve(const struct order *order)
{
    if (!order->reserve.below)
        return reserve_exactly(order);
    uint64_t size = order->reserve.size_bytes, lowest = order->reserve.lowest;
    uint64_t step = size + (2 << 20);
    int64_t area = 0;
    for (uint64_t end = order->reserve.below; !area && end >= lowest + size && end > size;
         end = end > step ? end - step : 0)
        area = reserve_at((end - size) & -(uint64_t)MEMORY_PAGE_BYTES, order);
    /* The heap grows upward from the program, so above it stay as far away as a jump allows. */
    for (uint64_t end = order->reserve.highest; !area && end > order->reserve.below + step;
         end -= step)
        area = reserve_at((end - size) & -(uint64_t)MEMORY_PAGE_BYTES, order);
    return area ? area : -ENOMEM;
}

static struct area *free_area(void)
{
    for (size_t i = 0; i < areas_used; i++)
        if (areas[i].code_bytes == 0)
            return &areas[i];
    return areas_used < MAX_AREAS ? &areas[areas_used++] : NULL;
}

/* The code stays executable throughout, since it may be the loader that has called us. */
static long protect(const struct patch_order *order, uint32_t extra)
{
    long error = 0;
    for (uint32_t i = 0; i < order->range_count && !error; i++) {
        const struct code_range *range = &order->ranges[i];
        error = raw(SYS_mprotect, range->start, range->size_bytes, range->protection | extra);
    }
    return error;
}

static int64_t edit_module(const struct patch_order *order, const struct patch_edit *edits)
{
    long error = protect(order, PROT_READ | PROT_WRITE);
    /* A debugger's breakpoint may be there, or the file may have been replaced. */
    for (uint32_t i = 0; i < order->edit_count && !error; i++)
        if (memcmp((void *)(order->bias + edits[i].addr), edits[i].before, edits[i].size_bytes) !=
            0)
            error = -ESTALE;
    for (uint32_t i = 0; i < order->edit_count && !error; i++) {
        char *code = (char *)(order->bias + edits[i].addr);
        memcpy(code, edits[i].after, edits[i].size_bytes);
        __builtin___clear_cache(code, code + edits[i].size_bytes);
    }
    protect(order, 0);
    return error;
}

static int64_t install(const struct patch_order *order, size_t area_bytes,
                       const struct patch_edit *edits)
{
    struct area *area = free_area();
    if (!area)
        return -ENOMEM;
    __builtin___clear_cache((char *)order->area, (char *)order->area + order->code_bytes);
    int64_t error = raw(SYS_mprotect, order->area, area_bytes, PROT_READ | PROT_EXEC);
    if (!error)
        error = edit_module(order, edits);
    if (error)
        return error;
    area->start = order->area;
    area->bias = order->bias;
    area->origin_count = order->origin_count;
    area->code_bytes = order->code_bytes;
    return 0;
}

int64_t patches_apply(int socket, const struct patch_order *order)
{
    size_t area_bytes =
        area_origins_offset(order->code_bytes) + order->origin_count * sizeof(struct patch_origin);
    size_t edits_bytes = order->edit_count * sizeof(struct patch_edit);
    struct patch_edit *edits = runtime_allocate(edits_bytes + 1);
    int64_t result = -EPIPE;
    if (edits && wire_receive(socket, (void *)order->area, area_bytes) &&
        wire_receive(socket, edits, edits_bytes))
        result = install(order, area_bytes, edits);
    if (edits)
        raw(SYS_munmap, edits, edits_bytes + 1);
    return result;
}

void patches_release(uint64_t area, uint64_t size_bytes)
{
    for (size_t i = 0; i < areas_used; i++)
        if (areas[i].start == area)
            areas[i].code_bytes = 0;
    raw(SYS_munmap, area, size_bytes);
}

bool patches_find_original(uint64_t pc, struct original *original)
{
    for (size_t i = 0; i < areas_used; i++) {
        const struct area *area = &areas[i];
        uint32_t code_bytes = area->code_bytes;
        uint64_t offset = pc - area->start;
        if (offset >= code_bytes)
            continue;
        const struct patch_origin *origin = patch_origin_at(
            (void *)(area->start + area_origins_offset(code_bytes)), area->origin_count, offset);
        *original = (struct original){ area->bias + patch_origin_addr(origin, offset),
                                       origin->sp_adjust_bytes };
        return true;
    }
    return false;
}
