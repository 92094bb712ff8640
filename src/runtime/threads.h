/* threads: gives each thread its slot, signal stack and timer. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

void threads_set_main_stack(uint64_t stack_end);
uint64_t threads_main_stack(void);
/* Follows the only thread of a new or forked process. */
bool threads_adopt_first(void);
void threads_watch_for_ends(void); /* Once libc's functions are known. */
/* A forked child inherits no timers, and their ids may come again. */
void threads_forget_timers(void);
void threads_stop_sampling(void);
/* Whether the calling thread has a slot. It reads no thread-local data, which a thread that libc
 * has not started may lack. */
bool threads_follow_this_one(void);
/* Waits until every other thread has run on, or has been seen asleep. */
void threads_await_progress(void);
bool threads_is_creating(void); /* Whether this thread is in pthread_create. */

int threads_on_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                      void *argument);
