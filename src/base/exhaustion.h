/* exhaustion: ends tare with a clear error when it runs out of memory, where GLib would abort.
 *
 * By then nothing can be allocated, so the other functions prepare what is to be said and done. */
#pragma once

#include <glib.h>

/* From now on, running out of memory ends tare with exit_status. Call it once. */
void exhaustion_catch(int exit_status);
/* Changes that status, for a command that has another one for its errors. */
void exhaustion_set_status(int exit_status);
/* Sets a sentence to follow the error, which says what has been saved. The text is copied. */
void exhaustion_set_advice(const char *text);

/* Prints the error and ends tare. It is for allocations that do not go through GLib. */
G_GNUC_NORETURN void exhaustion_give_up(void);
/* Gives a task to a thread pool. If the pool has no thread and cannot start one, this ends tare
 * with an error, since the task would otherwise wait for ever. */
void exhaustion_push(GThreadPool *pool, void *task);

/* A shell must not get its prompt back while the program still runs. So if a child is set, tare
 * frees its memory by executing `tare EXHAUSTION_OPTION PID STATUS`, which waits for the child. */
#define EXHAUSTION_OPTION "--await-child"
void exhaustion_set_child(int pid);
