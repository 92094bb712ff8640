/* ordered_pool: works through a list on several threads, a little ahead of the one thread that
 * takes the results, in their order. */
#pragma once

#include <glib.h>

typedef struct ahead Ahead;
typedef void *ahead_work(void *item, GError **err);

struct ahead *ahead_new(const GPtrArray *items, ahead_work *work, GDestroyNotify free_result);
void *ahead_next(struct ahead *ahead, GError **err); /* At most once for each item. */
void ahead_free(struct ahead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ahead, ahead_free)
