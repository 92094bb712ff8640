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

int threads_on_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                      void *argument);
