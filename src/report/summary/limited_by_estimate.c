#include "report/summary/limited_by_estimate.h"

#include "report/views/waits.h"

enum { MAX_LIMITS = 2 };
static const double NEARLY_ALL = 0.9, NOTABLE_RUNNABLE = 0.2;

static void append_subject(GString *text, const struct profile *profile,
                           const struct limit_row *row)
{
    int32_t rank =
        row->thread == PROFILE_NONE ? PROFILE_NONE : profile_process_of(profile, row->thread)->rank;
    if (rank != PROFILE_NONE)
        g_string_append_printf(text, "one rank's CPU time: a thread of rank %d", rank);
    else if (row->thread != PROFILE_NONE)
        text_append(text, "one thread's CPU time: ", profile_thread_label(profile, row->thread),
                    "");
    else if (row->threads > 1)
        text_append(text, "", text_counted(row->threads, "thread", "threads"), "");
    else
        g_string_append(text, profile->threads->len > profile->runs->len ? "one thread" : "it");
}

static void append_spending(GString *text, const struct profile *profile,
                            const struct limit_row *row)
{
    append_subject(text, profile, row);
    if (row->threads == 1)
        text_append(text, " spent ", text_percent(row->share), " of the run ");
    else if (row->is_upper_bound)
        text_append(text, " between them spent ", text_duration(row->seconds), " ");
    else
        text_append(text, " spent ", text_percent(row->own_share), " of their time ");
}

static void append_computing(GString *text, const struct profile *profile,
                             const struct limit_row *row)
{
    g_string_append(text, row->thread == PROFILE_NONE ? "CPU time: " : "");
    append_spending(text, profile, row);
    g_string_append(text, row->runnable_share < NOTABLE_RUNNABLE
                              ? "computing."
                              : "computing, or queued for a core.");
}

static void append_holder(GString *text, const struct profile *profile, const struct hold_row *hold)
{
    text_append(text, " For ", text_percent(hold->share), " of that time, ");
    if (hold->location.function == PROFILE_NONE)
        g_string_append(text, "another thread");
    else
        waits_append_location(text, "", profile, &hold->location);
    text_append(text, " held it while ", waits_describe_hold(profile, hold), ".");
}

static void append_waiting(GString *text, const struct profile *profile,
                           const struct limit_row *row)
{
    static const char *const titles[] = { [WAIT_LOCK] = "a lock: ",
                                          [WAIT_SLEEP] = "sleep: ",
                                          [WAIT_IO] = "I/O: ",
                                          [WAIT_OTHER] = "waiting: " };
    const struct wait_row *wait = &row->wait;
    bool is_gpu = row->kind == wait_kind_names[WAIT_GPU];
    if (is_gpu || g_str_equal(row->kind, LIMIT_MPI)) {
        g_string_append(text, is_gpu ? "the GPU: " : "MPI: ");
        append_spending(text, profile, row);
        g_string_append(text, is_gpu ? "waiting for it."
                                     : "in its calls, communicating or waiting for other ranks.");
        return;
    }
    g_string_append(text, titles[wait->kind] ? titles[wait->kind] : "");
    append_spending(text, profile, row);
    g_string_append(text, wait->kind == WAIT_SLEEP ? "" : "waiting");
    if (wait->share < NEARLY_ALL && wait->kind != WAIT_LOCK && wait->kind != WAIT_SLEEP)
        text_append(text, ", ", text_percent(wait->share), " of that");
    text_append(text, wait->kind == WAIT_SLEEP ? "" : " ",
                waits_describe(wait->kind, wait->call, wait->object), "");
    if (wait->share < NEARLY_ALL && (wait->kind == WAIT_LOCK || wait->kind == WAIT_SLEEP))
        text_append(text, ", ", text_percent(wait->share), " of that");
    if (row->location.function != PROFILE_NONE)
        waits_append_location(text, " in ", profile, &row->location);
    g_string_append_c(text, '.');
    if (row->hold.state)
        append_holder(text, profile, &row->hold);
}

int32_t limited_by_print_estimate(FILE *out, const struct style *style,
                                  const struct profile *profile, const GArray *limits)
{
    for (guint i = 0; i < MIN(limits->len, MAX_LIMITS); i++) {
        const struct limit_row *row = PROFILE_ROW(limits, limit_row, i);
        const char *opening = row->share < 0.5 ? "Partly limited by " : "Limited by ";
        g_autoptr(GString) text = g_string_new(i                     ? "Also by "
                                               : row->is_upper_bound ? "Probably limited by "
                                                                     : opening);
        (g_str_equal(row->kind, MEASURE_CPU) ? append_computing : append_waiting)(text, profile,
                                                                                  row);
        fputs(i ? "" : "\n", out);
        text_print_wrapped(out, style, text->str);
    }
    if (limits->len == 0)
        return PROFILE_NONE;
    const struct limit_row *first = PROFILE_ROW(limits, limit_row, 0);
    return first->hold.location.function != PROFILE_NONE ? first->hold.location.function
                                                         : first->location.function;
}
