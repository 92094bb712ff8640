#include "record/shared.h"

#include "base/fail.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Only touched pages cost memory, but under `ulimit -v` or `-f` address space and size count too.
 */
enum { COUNTERS_BYTES = 8 << 20, SCARCE_COUNTERS_BYTES = 1 << 20 };

/* As large as a thread's own, since the program's SA_ONSTACK handlers run there too unless it has
 * set an alternate stack. */
enum { SIGNAL_STACK_BYTES = 8 << 20, SCARCE_SIGNAL_STACK_BYTES = 256 << 10 };

bool shared_choose_size(struct settings *settings, bool counts, GError **err)
{
    struct rlimit address_space = { 0 }, file_size = { 0 };
    getrlimit(RLIMIT_AS, &address_space);
    getrlimit(RLIMIT_FSIZE, &file_size);
    bool is_scarce = address_space.rlim_cur != RLIM_INFINITY ||
                     file_size.rlim_cur < slot_offset(MAX_SLOTS + 1, COUNTERS_BYTES);
    settings->signal_stack_bytes = is_scarce ? SCARCE_SIGNAL_STACK_BYTES : SIGNAL_STACK_BYTES;
    if (counts)
        settings->counters_bytes = is_scarce ? SCARCE_COUNTERS_BYTES : COUNTERS_BYTES;

    /* A slot's mapping runs one page into the next. */
    uint32_t slots = MAX_SLOTS;
    while (slots &&
           slot_offset(slots, settings->counters_bytes) + MEMORY_PAGE_BYTES > file_size.rlim_cur)
        slots--;
    settings->slot_limit = slots;
    if (slots == 0)
        return fail(
            err,
            "the limit on file size (ulimit -f) leaves no room to record; allow at least 2 MB");
    return true;
}

int shared_create_file(uint64_t size_bytes, void **page)
{
    int fd = memfd_create("tare", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (ftruncate(fd, (off_t)size_bytes) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0) {
        *page = mmap(NULL, MEMORY_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (*page != MAP_FAILED)
            return fd;
    }
    close(fd);
    return -1;
}

struct shared *shared_new(const struct settings *settings)
{
    void *page = NULL;
    uint64_t size = slot_offset(settings->slot_limit, settings->counters_bytes) + MEMORY_PAGE_BYTES;
    int fd = shared_create_file(size, &page);
    if (fd < 0)
        return NULL;
    struct shared *shared = g_new(struct shared, 1);
    *shared = (struct shared){ fd, page, settings->slot_limit, settings->counters_bytes };
    return shared;
}

void shared_free(struct shared *shared)
{
    if (!shared)
        return;
    munmap(shared->page, MEMORY_PAGE_BYTES);
    close(shared->fd);
    g_free(shared);
}

static off_t offset_of(const struct shared *shared, uint32_t slot)
{
    return (off_t)slot_offset(slot, shared->counters_bytes);
}

struct thread_page *shared_map_slot(const struct shared *shared, uint32_t slot)
{
    void *page = mmap(NULL, COUNTERS_OFFSET, PROT_READ | PROT_WRITE, MAP_SHARED, shared->fd,
                      offset_of(shared, slot));
    return page == MAP_FAILED ? NULL : page;
}

void shared_unmap_slot(struct thread_page *page)
{
    munmap(page, COUNTERS_OFFSET);
}

void shared_free_slot(const struct shared *shared, uint32_t slot)
{
    off_t start = offset_of(shared, slot), size = offset_of(shared, slot + 1) - start;
    if (fallocate(shared->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, size) == 0)
        shared->page->slot_states[slot] = SLOT_FREE;
}

/* Reading a hole through a mapping would fill it. */
uint64_t *shared_read_counters(const struct shared *shared, uint32_t slot, size_t count)
{
    uint64_t *counters = g_new(uint64_t, count);
    size_t size = count * sizeof *counters;
    if (count && pread(shared->fd, counters, size, offset_of(shared, slot) + COUNTERS_OFFSET) !=
                     (ssize_t)size)
        g_error("the counters are out of bounds");
    return counters;
}
