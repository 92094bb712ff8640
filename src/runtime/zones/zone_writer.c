#include "runtime/zones/zone_writer.h"

#include "runtime/thread.h"
#include "runtime/zones/ticks.h"

#include <sys/mman.h>

enum { MAX_BOOKS = MAX_SLOTS * BOOKS_PER_THREAD };

_Thread_local struct scribe *first_scribe;
struct book_settings scribe_settings;

static char *file_start; /* The file's first page. */
static char *_Atomic books[MAX_BOOKS];
static _Atomic uint32_t book_count;
static struct scribe *scribes[MAX_SLOTS][BOOKS_PER_THREAD]; /* Reused with the slot. */
static _Thread_local uint32_t scribes_in_use;

/* Each mapping runs one page into the next book, as those of slots do. */
static size_t mapping_bytes(void)
{
    return scribe_settings.book_bytes + MEMORY_PAGE_BYTES;
}

bool scribes_attach(int socket, const struct book_settings *settings)
{
    scribe_settings = *settings;
    char *start = slots_map_next_descriptor(socket, MEMORY_PAGE_BYTES);
    if (!start || !labels_start(settings->label_limit))
        return false;
    file_start = start;
    return true;
}

void scribes_detach(void)
{
    if (!file_start)
        return;
    raw(SYS_munmap, file_start, MEMORY_PAGE_BYTES);
    file_start = NULL;
    /* If a signal handler has forked, the call that it interrupted will go on writing. */
    bool is_writing = first_scribe && first_scribe->busy_sp;
    for (uint32_t i = 0; i < MAX_BOOKS && books[i]; i++) {
        char *book = atomic_exchange(&books[i], NULL);
        if (is_writing)
            raw(SYS_mmap, book, mapping_bytes(), PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
        else
            raw(SYS_munmap, book, mapping_bytes());
    }
    for (uint32_t slot = 0; slot < MAX_SLOTS; slot++) {
        for (uint32_t i = 0; i < BOOKS_PER_THREAD && scribes[slot][i]; i++) {
            if (!is_writing)
                raw(SYS_munmap, scribes[slot][i], sizeof(struct scribe));
            scribes[slot][i] = NULL;
        }
    }
    first_scribe = NULL;
    book_count = scribes_in_use = 0;
}

struct book *scribes_book(uint32_t number)
{
    return number < MAX_BOOKS ? (void *)books[number] : NULL;
}

static bool map_book(uint32_t *number)
{
    for (*number = book_count; *number < scribe_settings.book_limit; ++*number) {
        char *page = *number ? books[*number - 1] + scribe_settings.book_bytes : file_start;
        char *book = slots_map_from(page, mapping_bytes());
        if (!book)
            return false;
        if (atomic_compare_exchange_strong(&books[*number], &(char *){ NULL }, book)) {
            book_count++;
            return true;
        }
        raw(SYS_munmap, book, mapping_bytes());
    }
    return false;
}

void scribe_open(struct scribe *scribe, struct book *book, uint32_t number)
{
    scribe->book = book;
    scribe->number = number;
    book->open[0].sp = UINT64_MAX;
}

static bool add_scribe(const struct thread *thread)
{
    struct scribe **place = &scribes[thread->slot.index][scribes_in_use];
    struct scribe *scribe = runtime_allocate(sizeof *scribe);
    uint32_t number = *place ? (*place)->number : 0;
    if (!scribe)
        return false;
    if (!*place && !map_book(&number)) {
        raw(SYS_munmap, scribe, sizeof *scribe);
        return false;
    }
    if (*place) /* Its thread has gone, and the recorder has emptied its book. */
        raw(SYS_munmap, *place, sizeof *scribe);
    *place = scribe;
    scribe_open(scribe, scribes_book(number), number);
    thread->slot.page->books[scribes_in_use++] = number + 1;
    first_scribe = scribes[thread->slot.index][0];
    return true;
}

static bool has_scribe(const struct thread *thread, uint32_t level)
{
    if (level < scribes_in_use)
        return true;
    if (runtime.is_sandboxed)
        return false;
    uint64_t mask = runtime_block_signals();
    bool has = level < scribes_in_use || add_scribe(thread);
    runtime_restore_signals(mask);
    return has;
}

/* A handler that has left by longjmp never lets the call that it interrupted finish. */
static bool is_interrupted(const struct thread *thread, const struct scribe *scribe, uint64_t sp)
{
    enum { LEAST_SIGNAL_FRAME_BYTES = 512 };
    return scribe->busy_sp &&
           (sp + LEAST_SIGNAL_FRAME_BYTES < scribe->busy_sp || sp > thread->stack_end);
}

struct scribe *scribe_take_another(uint64_t sp)
{
    const struct thread *thread = file_start ? current_thread : NULL;
    for (uint32_t level = 0; thread && level < BOOKS_PER_THREAD && has_scribe(thread, level);
         level++) {
        struct scribe *scribe = scribes[thread->slot.index][level];
        if (!is_interrupted(thread, scribe, sp)) {
            scribe_hold(scribe, sp);
            return scribe;
        }
    }
    runtime_report(TROUBLE_LOST_MARK);
    return NULL;
}

uint64_t scribe_begin_chore(const struct scribe *scribe)
{
    bool uses_cycles = scribe_settings.clock == TIMING_BY_CYCLES;
    bool has_clock = uses_cycles || !runtime.is_sandboxed;
    return has_clock && scribe->book->head.depth ? ticks_now(uses_cycles) : 0;
}

void scribe_end_chore(struct scribe *scribe, uint64_t start_ticks)
{
    if (!start_ticks)
        return;
    uint64_t ticks = ticks_now(scribe_settings.clock == TIMING_BY_CYCLES) - start_ticks;
    scribe->book->head.cost_parts +=
        (int64_t)ticks * TIMING_TICK_PARTS + runtime.process->zone_cost.inner_parts;
}

static void copy_label(struct book *book, uint32_t label)
{
    if (book->head.uses_label[label])
        return;
    book->labels[label].label = *labels_at(label);
    if (labels_at(label)->kind == LABEL_ZONE)
        book->labels[label].calls.min = UINT64_MAX;
    atomic_thread_fence(memory_order_release);
    book->head.uses_label[label] = true;
}

void scribe_copy_path(struct scribe *scribe, uint32_t number)
{
    struct book *book = scribe->book;
    if (number >= book->head.path_end)
        book->head.path_end = number + 1;
    for (struct path path; number % CUT_PATH && !book->paths[number].label; number = path.parent) {
        path = labels_path_at(number);
        copy_label(book, path.label);
        book->paths[number].parent = path.parent;
        book->paths[number].label = path.label;
    }
}

uint64_t scribe_learn(struct scribe *scribe, struct memo *memo, struct memo key,
                      struct naming naming)
{
    enum label_kind kind = (uint16_t)(key.context >> 16);
    uint64_t start_ticks = scribe_begin_chore(scribe);
    uint32_t label = labels_find(kind, naming), path = 0;
    copy_label(scribe->book, label);
    if (kind == LABEL_ZONE) {
        path = labels_find_path((uint16_t)key.context, label);
        scribe_copy_path(scribe, path);
    }
    memo->context = 0; /* Until it is whole, in case a handler never returns. */
    atomic_signal_fence(memory_order_seq_cst);
    memo->id = (uint64_t)scribe->number << ZONE_BOOK_SHIFT | path << ZONE_PATH_SHIFT | label;
    memo->name = key.name;
    memo->site = key.site;
    atomic_signal_fence(memory_order_seq_cst);
    memo->context = key.context;
    if (kind != LABEL_ZONE) /* A zone has a longer chore, of which this is a part. */
        scribe_end_chore(scribe, start_ticks);
    return memo->id;
}
