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

static void note_process(const struct traced_process *process, const struct run *run,
                         struct raw_profile *raw)
{
    const struct process *row = &process->row;
    /* We know the fatal signal only for the first process. A child that is killed by a signal just
     * disappears, so take that for a crash if the whole run has failed too. */
    bool is_crash = has_faulted(row) || (!process->threads && !row->ending && run->exit_status > 0);
    unsigned uses = 0;
    for (guint i = 0; i < process->counter_blocks->len; i++)
        uses |= code_use_of(
            g_array_index(process->counter_blocks, struct counter_block, i).module->counting);
    if ((uses & CODE_USE_MAPS_EXECUTABLE) && is_crash)
        raw_profile_note(
            raw, "reads-code",
            "%s makes memory executable, so it may have crashed by running a copy of its own "
            "code, which tare changes to count calls. If it works without tare, run it with "
            "--no-counts.",
            row->name);
    else if ((uses & CODE_USE_LOCATES_CODE) && (is_crash || has_given_up(row)))
        raw_profile_note(
            raw, "reads-code",
            "%s looks up where its code lies, so it may have failed by reading that code, "
            "which tare changes to count calls. If it works without tare, run it with "
            "--no-counts.",
            row->name);
}

void code_readers_note(const struct session *session, const struct run *run,
                       struct raw_profile *raw)
{
    for (guint id = 0; id < session->processes->len; id++)
        note_process(session->processes->pdata[id], run, raw);
    const GPtrArray *modules = session->module_table.modules;
    for (guint id = 1; id < modules->len; id++) {
        const struct module_file *module = modules->pdata[id];
        if (code_use_prevented_counting(module->not_counted))
            raw_profile_note(
                raw, "reads-code",
                "%s reads its own code, so tare did not change it to count calls. If the program "
                "fails only under tare, run it with --no-counts.",
                module_name(module));
    }
}
