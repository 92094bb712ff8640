/* sample_ring: reads one thread's samples from its slot, and keeps the copy of its stack. */
#pragma once

#include "channel/memory.h"

struct ring;
struct ring *ring_new(struct thread_page *page); /* The ring follows the page. */
void ring_free(struct ring *ring);               /* Accepts NULL. */

/* The next sample, until the next call. NULL if there is none, or the ring has been damaged. */
const struct sample *ring_next(struct ring *ring);
bool ring_is_damaged(const struct ring *ring);
/* Reads the stack of that sample. */
bool ring_read_word(void *ring, uint64_t addr, uint64_t *word);
/* After unwinding, tells the runtime which stretch of the stack is not worth sending. */
void ring_advise(struct ring *ring, bool was_whole);
