#include "runtime/heap/heap_events.h"

#include "runtime/hooks.h"
#include "runtime/runtime.h"
#include "runtime/sampling/sample_writer.h"

static _Atomic uint32_t next_serial;

void heap_events_give_up(void)
{
    if (runtime.process)
        runtime.process->has_lost_heap = true;
}

bool heap_events_are_wanted(void)
{
    if (!runtime.process || runtime.process->has_lost_heap)
        return false;
    if (!runtime_recorder_alive())
        heap_events_give_up();
    return runtime_is_own_process();
}

void heap_events_leave_parent(void)
{
    next_serial = 0;
}

/* A lost free would be reported as a leak, so this waits where a sample of CPU time is dropped. It
 * leaves half of the ring to those samples. */
static bool make_room(struct thread_page *page)
{
    enum { MAX_WAITS = 200 };
    if (page->head - page->tail > RING_WORDS / 4 && !atomic_exchange(&page->has_request, true))
        runtime_ask_for_poll();
    for (int waits = 0; page->head - page->tail > RING_WORDS / 2; waits++) {
        if (waits == MAX_WAITS || !runtime_recorder_alive())
            return false;
        page->has_request = true;
        runtime_await_poll();
    }
    return true;
}

static bool write_event(struct thread_state *thread, struct heap_payload event,
                        const ucontext_t *context)
{
    struct thread_page *page = thread->slot.page;
    uint64_t mask = runtime_block_signals(), head = page->head;
    thread->sample.kind = SAMPLE_HEAP;
    thread->sample.weight = context != NULL;
    thread->sample.heap = event;
    thread->sample.heap.serial = next_serial++;
    bool is_sent = sample_write(thread, context);
    page->heap_words += page->head - head;
    runtime_restore_signals(mask);
    return is_sent;
}

/* The context is large, so only this function has room for it on the stack. */
__attribute__((noinline)) static bool write_with_stack(struct thread_state *thread,
                                                       struct heap_payload event)
{
    ucontext_t context = { 0 };
    return hooks_originals[LIBC_GET_CONTEXT] &&
           ORIGINAL(LIBC_GET_CONTEXT, getcontext)(&context) == 0 &&
           write_event(thread, event, &context);
}

void heap_events_send(struct heap_payload event)
{
    struct thread_state *thread = current_thread;
    bool has_stack = event.action == HEAP_ALLOCATED || event.action == HEAP_MAPPED;
    if (!thread || !make_room(thread->slot.page) ||
        !(has_stack ? write_with_stack(thread, event) : write_event(thread, event, NULL)))
        heap_events_give_up();
}
