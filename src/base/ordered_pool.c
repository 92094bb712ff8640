#include "base/ordered_pool.h"

#include "base/exhaustion.h"

#include <stdbool.h>

enum { MAX_THREADS = 8, SLOTS = 2 * MAX_THREADS };

struct slot {
    void *item, *result;
    GError *err;
    bool is_done;
};

struct ordered_pool {
    const GPtrArray *items;
    ordered_pool_work *work;
    GDestroyNotify free_result;
    GThreadPool *pool;
    GMutex lock;
    GCond done;
    struct slot slots[SLOTS]; /* A ring buffer, in which item i uses slot i % SLOTS. */
    guint started, taken;
};

static void fill_slot(void *data, void *context)
{
    struct slot *slot = data;
    struct ordered_pool *pool = context;
    slot->result = pool->work(slot->item, &slot->err);
    g_mutex_lock(&pool->lock);
    slot->is_done = true;
    g_cond_signal(&pool->done);
    g_mutex_unlock(&pool->lock);
}

struct ordered_pool *ordered_pool_new(const GPtrArray *items, ordered_pool_work *work,
                                      GDestroyNotify free_result)
{
    struct ordered_pool *pool = g_new(struct ordered_pool, 1);
    *pool = (struct ordered_pool){ .items = items, .work = work, .free_result = free_result };
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->done);
    pool->pool = g_thread_pool_new(fill_slot, pool, (int)MIN(g_get_num_processors(), MAX_THREADS),
                                   true, NULL);
    return pool;
}

void *ordered_pool_next(struct ordered_pool *pool, GError **err)
{
    for (; pool->started < MIN(pool->items->len, pool->taken + SLOTS); pool->started++) {
        struct slot *slot = &pool->slots[pool->started % SLOTS];
        *slot = (struct slot){ .item = pool->items->pdata[pool->started] };
        exhaustion_push(pool->pool, slot);
    }
    struct slot *slot = &pool->slots[pool->taken++ % SLOTS];
    g_mutex_lock(&pool->lock);
    while (!slot->is_done)
        g_cond_wait(&pool->done, &pool->lock);
    g_mutex_unlock(&pool->lock);
    if (slot->err)
        g_propagate_error(err, g_steal_pointer(&slot->err));
    return g_steal_pointer(&slot->result);
}

void ordered_pool_free(struct ordered_pool *pool)
{
    g_thread_pool_free(pool->pool, true, true);
    for (size_t i = 0; i < SLOTS; i++) {
        g_clear_pointer(&pool->slots[i].result, pool->free_result);
        g_clear_error(&pool->slots[i].err);
    }
    g_mutex_clear(&pool->lock);
    g_cond_clear(&pool->done);
    g_free(pool);
}
