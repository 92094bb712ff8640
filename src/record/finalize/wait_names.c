#include "record/finalize/wait_names.h"

#include "binary/dwarf/data_name.h"
#include "record/collect/offcpu/wait_type.h"

struct wait_names {
    const GArray *waits;
    struct symbolizer *symbolizer;
    struct profile *profile;
    const int32_t *nodes;
    GHashTable *threads, *processes; /* Rows plus one: by process and tid, and by pid. */
    GHashTable *translated;          /* Waits plus one, by process and cause. */
    GHashTable *wait_rows;           /* The same, by their contents. */
};

static void *pair(int32_t process, int32_t number)
{
    return (void *)interner_pair((uint32_t)process, (uint32_t)number);
}

static int32_t find(GHashTable *rows, const void *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(rows, key)) - 1;
}

static void keep(GHashTable *rows, void *key, int32_t row)
{
    g_hash_table_insert(rows, key, GINT_TO_POINTER(row + 1));
}

struct wait_names *wait_names_new(const struct snapshot *snapshot, struct symbolizer *symbolizer,
                                  struct profile *profile, const int32_t *nodes)
{
    struct wait_names all = { snapshot->waits,
                              symbolizer,
                              profile,
                              nodes,
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    for (int32_t i = 0; i < (int32_t)profile->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(profile->threads, thread, i);
        keep(all.threads, pair(thread->process, thread->tid), i);
    }
    for (int32_t i = 0; i < (int32_t)profile->processes->len; i++)
        keep(all.processes, GINT_TO_POINTER(PROFILE_ROW(profile->processes, process, i)->pid), i);
    return g_memdup2(&all, sizeof all);
}

void wait_names_free(struct wait_names *all)
{
    g_hash_table_unref(all->threads);
    g_hash_table_unref(all->processes);
    g_hash_table_unref(all->translated);
    g_hash_table_unref(all->wait_rows);
    g_free(all);
}

static char *name_object(const struct wait_names *all, int32_t process, struct wait_object object)
{
    int32_t id = (int32_t)object.value, row = PROFILE_NONE;
    struct binary *binary = NULL;
    switch (object.kind) {
    case OBJECT_TEXT:
        return g_strdup(g_quark_to_string((GQuark)object.value));
    case OBJECT_VARIABLE:
        binary = symbolizer_binary(all->symbolizer, object.module);
        return binary ? data_name_at(binary, object.value) : NULL;
    case OBJECT_THREAD:
        row = find(all->threads, pair(process, id));
        return row == PROFILE_NONE ? NULL : profile_thread_label(all->profile, row);
    case OBJECT_PROCESS:
        row = find(all->processes, GINT_TO_POINTER(id));
        return row == PROFILE_NONE
                   ? NULL
                   : g_strconcat("process ",
                                 PROFILE_ROW(all->profile->processes, process, row)->name, NULL);
    default:
        return NULL;
    }
}

/* Several causes may become one wait, as the locks of an array do. */
static int32_t add_once(struct wait_names *all, struct wait wait)
{
    g_autofree char *key =
        g_strdup_printf("%d %p %p %d %d %d", wait.kind, (void *)wait.call, (void *)wait.object,
                        wait.holder, wait.holder_node, wait.holder_wait);
    int32_t row = find(all->wait_rows, key);
    if (row == PROFILE_NONE)
        keep(all->wait_rows, g_steal_pointer(&key), row = profile_add(all->profile->waits, &wait));
    return row;
}

static struct wait without_holder(struct wait_names *all, int32_t process, int32_t number)
{
    const struct raw_wait *cause = &g_array_index(all->waits, struct raw_wait, number);
    g_autofree char *object = name_object(all, process, cause->object);
    struct wait type = wait_type_describe(cause->type);
    return WAIT_WITHOUT_HOLDER(type.kind, profile_text(all->profile, type.call),
                               profile_text(all->profile, object));
}

int32_t wait_names_wait(struct wait_names *all, int32_t thread, int32_t cause)
{
    if (cause == PROFILE_NONE)
        return cause;
    int32_t process = PROFILE_ROW(all->profile->threads, thread, thread)->process;
    int32_t row = find(all->translated, pair(process, cause));
    if (row != PROFILE_NONE)
        return row;
    struct wait wait = without_holder(all, process, cause);
    struct holder holder = g_array_index(all->waits, struct raw_wait, cause).holder;
    wait.holder = holder.tid ? find(all->threads, pair(process, holder.tid)) : PROFILE_NONE;
    if (holder.node != PROFILE_NONE)
        wait.holder_node = all->nodes[holder.node];
    if (holder.wait != PROFILE_NONE)
        wait.holder_wait = add_once(all, without_holder(all, process, holder.wait));
    keep(all->translated, pair(process, cause), row = add_once(all, wait));
    return row;
}
