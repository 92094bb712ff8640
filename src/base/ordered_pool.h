/* ordered_pool: works through a list on several threads, a little ahead of the one thread that
 * takes the results, in their order. */
#pragma once

#include <glib.h>

typedef struct ordered_pool OrderedPool;
typedef void *ordered_pool_work(void *item, GError **err);

struct ordered_pool *ordered_pool_new(const GPtrArray *items, ordered_pool_work *work,
                                      GDestroyNotify free_result);
void *ordered_pool_next(struct ordered_pool *pool, GError **err); /* At most once for each item. */
void ordered_pool_free(struct ordered_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderedPool, ordered_pool_free)
