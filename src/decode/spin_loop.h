/* spin_loop: recognises loops that only wait for another thread.
 *
 * Such a loop is short, pauses, and does nothing but test memory and count its attempts. To pause
 * is to run the processor's hint for spins, or to call sched_yield. The loop may also call tiny
 * functions of the same kind, and a few library functions that read a clock or try a lock. A loop
 * that stores, multiplies, uses floating point or walks through an array is doing work, even if it
 * pauses. A loop without a pause is never taken for a spin. */
#pragma once

#include "binary/functions/symtab.h"

enum spin_verdict {
    SPIN_NO,
    /* The thread has just tried to take a lock, in a loop that spins if that fails. This is also
     * where the time goes if the lock is always free. */
    SPIN_MAYBE,
    SPIN_YES,
};

/* Judges a thread that is about to run the instruction at `addr`. */
enum spin_verdict spin_loop_at(struct binary *binary, uint64_t addr);
/* Judges a thread that is inside the call which returns to `return_addr`. */
enum spin_verdict spin_loop_around_call(struct binary *binary, uint64_t return_addr);
/* Returns whether `function` contains the processor's hint for spins. */
bool spin_loop_has_pause(struct binary *binary, const struct symbol *function);
/* Returns whether `function` is the library's function for giving up the core. Accepts NULL. */
bool spin_loop_is_yield(const struct symbol *function);
