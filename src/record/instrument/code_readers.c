#include "record/instrument/code_readers.h"

#include "patch/code_use.h"

#include <signal.h>

/* Whether the process ended as it would after jumping to a wrong address. */
static bool has_faulted(const struct process *process)
{
    int number = process->exit_status - 128;
    return g_strcmp0(process->ending, "signal") == 0 &&
           (number == SIGSEGV || number == SIGILL || number == SIGBUS || number == SIGTRAP);
}

/* Whether the process ended as it might after a check of its own had failed. */
static bool has_given_up(const struct process *process)
{
    if (g_strcmp0(process->ending, "signal") == 0)
        return process->exit_status == 128 + SIGABRT;
    return g_strcmp0(process->ending, "exit") == 0 && process->exit_status > 0;
}

static void note_process(const struct subject *subject, const struct run *run,
                         struct ledger *ledger)
{
    const struct process *process = &subject->row;
    /* Only the first process's signal is known. A child that a signal has killed just disappears,
     * which is taken for a crash if the whole run has failed too. */
    bool is_crash =
        has_faulted(process) || (!subject->watches && !process->ending && run->exit_status > 0);
    unsigned uses = 0;
    for (guint i = 0; i < subject->counter_blocks->len; i++)
        uses |= code_use_of(
            g_array_index(subject->counter_blocks, struct counter_block, i).image->counting);
    if ((uses & CODE_USE_MAPS_EXECUTABLE) && is_crash)
        ledger_note(
            ledger, "reads-code",
            "%s makes memory executable, so it may have crashed by running a copy of its own "
            "code, which tare changes to count calls. If it works without tare, run it with "
            "--no-counts.",
            process->name);
    else if ((uses & CODE_USE_LOCATES_CODE) && (is_crash || has_given_up(process)))
        ledger_note(ledger, "reads-code",
                    "%s looks up where its code lies, so it may have failed by reading that code, "
                    "which tare changes to count calls. If it works without tare, run it with "
                    "--no-counts.",
                    process->name);
}

void code_readers_note(const struct recording *recording, const struct run *run,
                       struct ledger *ledger)
{
    for (guint id = 0; id < recording->subjects->len; id++)
        note_process(recording->subjects->pdata[id], run, ledger);
    const GPtrArray *images = recording->catalogue.images;
    for (guint id = 1; id < images->len; id++) {
        const struct image *image = images->pdata[id];
        if (code_use_prevented_counting(image->not_counted))
            ledger_note(
                ledger, "reads-code",
                "%s reads its own code, so tare did not change it to count calls. If the program "
                "fails only under tare, run it with --no-counts.",
                image_name(image));
    }
}
