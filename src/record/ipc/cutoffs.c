#include "record/ipc/cutoffs.h"

#include "channel/cutoff.h"
#include "record/collect/calls/missed_calls.h"

const char *cutoffs_why_not_counted(const struct recording *recording,
                                    const struct subject *subject)
{
    /* A program that is started through /proc/self/exe or a descriptor may be any of them. */
    GHashTable *names = recording->unfollowed_programs;
    return g_hash_table_contains(names, subject->row.name) || g_hash_table_contains(names, "exe") ||
                   g_hash_table_contains(names, "")
               ? "the program also ran where tare could not follow it"
               : NULL;
}

void cutoffs_add_program(struct recording *recording, const char *name)
{
    if (!g_hash_table_add(recording->unfollowed_programs, g_strdup(name)))
        return;
    for (guint id = 0; id < recording->subjects->len; id++) {
        const struct subject *subject = recording->subjects->pdata[id];
        const char *reason = cutoffs_why_not_counted(recording, subject);
        const GArray *blocks = subject->counter_blocks;
        for (guint i = 0; reason && i < blocks->len; i++)
            shortfalls_mark(&recording->watchers,
                            g_array_index(blocks, struct counter_block, i).image, reason, NULL);
    }
}

void cutoffs_note(struct recording *recording)
{
    static const char *const causes[] = {
        [CUTOFF_NAMESPACE] = "in another network namespace",
        [CUTOFF_FORBIDDEN] = "in a sandbox that forbids connecting to tare's socket",
    };
    struct cutoffs *cutoffs = cutoffs_in(recording->page);
    for (struct cutoff *row = cutoffs->rows; row < cutoffs->rows + MAX_CUTOFFS; row++) {
        uint32_t cause = row->cause, process = (uint32_t)row->process;
        if (cause == CUTOFF_NONE || cause >= G_N_ELEMENTS(causes))
            continue;
        g_autofree char *name = g_strndup(row->name, sizeof row->name);
        cutoffs_add_program(recording, name);
        ledger_note(&recording->watchers.ledger, "cut-off",
                    "%s ran %s, so tare could not follow it. Its calls are unknown, and its "
                    "time and its children may be missing.",
                    name, causes[cause]);
        /* No hello will come, so the sweeper can start to watch it from outside. */
        if (process < recording->subjects->len)
            ((struct subject *)recording->subjects->pdata[process])->next_is_unfollowed = true;
        row->cause = CUTOFF_NONE;
    }
}
