#include "analysis/threads.h"

#include "analysis/aggregate.h"
#include "analysis/overview.h"
#include "base/interner.h"

#include <math.h>

GArray *thread_rows(const struct scope *chosen)
{
    const struct profile *profile = chosen->profile;
    /* Every thread has a row, even where only the largest process counts in the total. */
    struct selection selection = chosen->selection;
    selection.peaks = PEAK_OF_EACH_PROCESS;
    g_autoptr(Scope) all =
        scope_takes_largest(chosen, chosen->metric) ? scope_new(profile, selection, NULL) : NULL;
    const struct scope *scope = all ? all : chosen;
    GArray *rows = g_array_new(false, false, sizeof(struct thread_row));
    g_autofree struct aggregate *spent = g_new0(struct aggregate, profile->threads->len);
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);) {
        spent[s.cost->thread].self += s.cost->value;
        spent[s.cost->thread].samples += (double)s.samples;
    }
    const double *metric_weights = scope_metric_weights(scope).of_threads;
    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(profile->threads, thread, i);
        const struct process *process = PROFILE_ROW(profile->processes, process, thread->process);
        double self = metric_weights[i] > 0 ? spent[i].self : NAN;
        if (scope->time_weights[i] > 0 || metric_weights[i] > 0)
            profile_add(rows,
                        &(struct thread_row){
                            .thread = *thread,
                            .process = *process,
                            .self = self,
                            .share = self * metric_weights[i] / scope->spent,
                            .samples = scope->samples && !isnan(self) ? spent[i].samples : NAN });
    }
    return rows;
}

GArray *process_rows(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autofree struct process_row *all = g_new0(struct process_row, profile->processes->len);
    g_autoptr(GArray) threads = thread_rows(scope);
    for (unsigned i = 0; i < threads->len; i++) {
        const struct thread_row *row = PROFILE_ROW(threads, thread_row, i);
        struct process_row *process = &all[row->thread.process];
        process->threads++;
        process->cpu_s += row->thread.cpu_s;
        process->self += row->self;
        process->share += row->share;
    }
    GArray *rows = g_array_new(false, false, sizeof(struct process_row));
    for (unsigned i = 0; i < profile->processes->len; i++) {
        all[i].process = *PROFILE_ROW(profile->processes, process, i);
        if (all[i].threads > 0)
            g_array_append_val(rows, all[i]);
    }
    return rows;
}

static int compare_programs(const void *first, const void *second)
{
    const struct program_row *a = first, *b = second;
    return compare_descending(a->cpu_s, b->cpu_s);
}

GArray *program_rows(const struct scope *scope, int32_t *processes)
{
    const struct profile *profile = scope->profile;
    g_auto(Interner) names = { 0 }, ranks = { 0 }, pids = { 0 };
    GArray *rows = g_array_new(false, true, sizeof(struct program_row));
    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(profile->threads, thread, i);
        const struct process *process = PROFILE_ROW(profile->processes, process, thread->process);
        if (scope->time_weights[i] == 0)
            continue;
        /* Ranks on different hosts may have the same pid. */
        interner_row_of_pair(&pids, interner_row_of_pair(&ranks, process->run, process->rank),
                             process->pid);
        int32_t id = interner_row(&names, (uintptr_t)process->name);
        g_array_set_size(rows, names.count);
        struct program_row *row = &g_array_index(rows, struct program_row, id);
        row->name = process->name;
        row->cpu_s += fmax(thread->cpu_s, 0) * scope->time_weights[i];
    }
    *processes = (int32_t)pids.count / MAX(overview_timed_runs(profile), 1);
    g_array_sort(rows, compare_programs);
    return rows;
}
