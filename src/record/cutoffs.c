#include "record/cutoffs.h"

#include "channel/cutoff.h"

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
        ledger_note(&recording->watchers.ledger, "cut-off",
                    "%.*s ran %s, so tare could not follow it. Its calls are unknown, and its "
                    "time and its children may be missing.",
                    (int)sizeof row->name, row->name, causes[cause]);
        /* No hello will come, so the sweeper can start to watch it from outside. */
        if (process < recording->subjects->len)
            ((struct subject *)recording->subjects->pdata[process])->next_is_unfollowed = true;
        row->cause = CUTOFF_NONE;
    }
}
