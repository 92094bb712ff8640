#include "base/ordered_pool.h"

#include "base/exhaustion.h"

#include <stdbool.h>

enum { MAX_THREADS = 8, SLOTS = 2 * MAX_THREADS };

struct slot {
    void *item, *result;
    GError *err;
    bool is_done;
};

struct ahead {
    const GPtrArray *items;
    ahead_work *work;
    GDestroyNotify free_result;
    GThreadPool *pool;
    GMutex lock;
    GCond done;
    struct slot slots[SLOTS]; /* A ring. */
    guint started, taken;
};

static void fill_slot(void *data, void *context)
{
    struct slot *slot = data;
    struct ahead *ahead = context;
    slot->result = ahead->work(slot->item, &slot->err);
    g_mutex_lock(&ahead->lock);
    slot->is_done = true;
    g_cond_signal(&ahead->done);
    g_mutex_unlock(&ahead->lock);
}

struct ahead *ahead_new(const GPtrArray *items, ahead_work *work, GDestroyNotify free_result)
{
    struct ahead *ahead = g_new(struct ahead, 1);
    *ahead = (struct ahead){ items, work, .free_result = free_result };
    g_mutex_init(&ahead->lock);
    g_cond_init(&ahead->done);
    ahead->pool = g_thread_pool_new(fill_slot, ahead, (int)MIN(g_get_num_processors(), MAX_THREADS),
                                    true, NULL);
    return ahead;
}

void *ahead_next(struct ahead *ahead, GError **err)
{
    for (; ahead->started < MIN(ahead->items->len, ahead->taken + SLOTS); ahead->started++) {
        struct slot *slot = &ahead->slots[ahead->started % SLOTS];
        *slot = (struct slot){ .item = ahead->items->pdata[ahead->started] };
        exhaustion_push(ahead->pool, slot);
    }
    struct slot *slot = &ahead->slots[ahead->taken++ % SLOTS];
    g_mutex_lock(&ahead->lock);
    while (!slot->is_done)
        g_cond_wait(&ahead->done, &ahead->lock);
    g_mutex_unlock(&ahead->lock);
    if (slot->err)
        g_propagate_error(err, g_steal_pointer(&slot->err));
    return g_steal_pointer(&slot->result);
}

void ahead_free(struct ahead *ahead)
{
    g_thread_pool_free(ahead->pool, true, true);
    for (size_t i = 0; i < SLOTS; i++) {
        g_clear_pointer(&ahead->slots[i].result, ahead->free_result);
        g_clear_error(&ahead->slots[i].err);
    }
    g_mutex_clear(&ahead->lock);
    g_cond_clear(&ahead->done);
    g_free(ahead);
}
