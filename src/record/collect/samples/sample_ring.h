/* sample_ring: reads one thread's samples from its slot, and keeps the copy of its stack. */
#pragma once

#include "channel/memory.h"

struct sample_ring;
struct sample_ring *sample_ring_new(struct thread_page *page); /* The ring follows the page. */
void sample_ring_free(struct sample_ring *ring);               /* Accepts NULL. */

/* The next sample, until the next call. NULL if there is none, or the ring has been damaged. */
const struct sample *sample_ring_next(struct sample_ring *ring);
bool sample_ring_is_damaged(const struct sample_ring *ring);
/* Reads the stack of that sample. */
bool sample_ring_read_word(void *ring, uint64_t addr, uint64_t *word);
/* After unwinding, tells the runtime which stretch of the stack is not worth sending. */
void sample_ring_advise(struct sample_ring *ring, bool was_whole);
