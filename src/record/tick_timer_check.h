/* tick_timer_check: finds out whether the tick timer can be used without changing what the program
 * does. Before Linux 5.9 (5.16 on Arm), a CPU timer raises its signal inside a system call, which
 * can cut a long read short or end a wait with EINTR. Distributions backport changes, so such a
 * kernel is tried, and not judged by its version alone. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reads 256 MB under a CPU timer. Returns false, and sets `err`, if that read was cut short or if
 * no timer could be made. */
bool tick_timer_check(GError **err);
/* Returns whether this kernel is both old and fails that check. It remembers the answer, so call it
 * from one thread only. */
bool tick_timer_interrupts_calls(void);
