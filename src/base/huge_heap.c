#include "base/huge_heap.h"

#include "base/headroom.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20, MOST_BYTES = 30 << 20 };

/* The block comes from the top of the heap, and goes back there with its advice. */
void huge_heap_prepare(size_t size_bytes)
{
    size_bytes = MIN(size_bytes, MOST_BYTES);
    if (size_bytes < 2 * (size_t)HUGE_PAGE_BYTES || !headroom_has(2 * size_bytes))
        return;
    mallopt(M_MMAP_THRESHOLD, MOST_BYTES + 1);
    mallopt(M_TRIM_THRESHOLD, 2 * MOST_BYTES);
    g_autofree char *block = g_try_malloc(size_bytes);
    size_t skipped_bytes = -(uintptr_t)block % HUGE_PAGE_BYTES;
    if (block)
        madvise(block + skipped_bytes, size_bytes - skipped_bytes, MADV_HUGEPAGE);
}
