/* ordered_pool: applies a function to each item of a list on several threads, and returns the
 * results to one thread in the list's order. It works only a few items ahead, which bounds the
 * memory in use. */
#pragma once

#include <glib.h>

typedef struct ordered_pool OrderedPool;
/* Processes `item` on a worker thread. Returns the result, or sets `err`. */
typedef void *ordered_pool_work(void *item, GError **err);

/* Returns a pool for `items`, which must outlive it. `free_result` frees results that are never
 * taken. */
struct ordered_pool *ordered_pool_new(const GPtrArray *items, ordered_pool_work *work,
                                      GDestroyNotify free_result);
/* Waits for the next item, and passes its result or error to the caller, who then owns it. Call it
 * at most once for each item. */
void *ordered_pool_next(struct ordered_pool *pool, GError **err);
/* Waits for the work that is running, and drops the rest. */
void ordered_pool_free(struct ordered_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderedPool, ordered_pool_free)
