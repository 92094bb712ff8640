/* exhaustion: ends tare with a clear error when it runs out of memory, where GLib would abort.
 *
 * Nothing can be allocated at that point, so the message and the exit status are set in advance. */
#pragma once

#include <glib.h>

/* Makes tare exit with `exit_status` if it runs out of memory from now on. Call it once. */
void exhaustion_catch(int exit_status);
/* Changes that exit status, for a command that reports its errors with another one. */
void exhaustion_set_status(int exit_status);
/* Sets a sentence to print after the error, which says what has been saved. `text` is copied. */
void exhaustion_set_advice(const char *text);

/* Prints the error and ends tare. Call it when an allocation outside GLib fails. */
G_GNUC_NORETURN void exhaustion_give_up(void);
/* Pushes `task` to `pool`. If the pool has no thread and cannot start one, this ends tare with an
 * error, since the task would otherwise wait for ever. */
void exhaustion_push(GThreadPool *pool, void *task);

/* The shell must not show its prompt while the profiled program is still running. So once
 * exhaustion_set_child() has named the program's `pid`, tare does not simply exit. It frees its
 * memory by executing `tare EXHAUSTION_OPTION PID STATUS`, which waits for the program. */
#define EXHAUSTION_OPTION "--await-child"
void exhaustion_set_child(int pid);
