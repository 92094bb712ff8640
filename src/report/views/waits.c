#include "report/views/waits.h"

#include "report/table/columns.h"

enum { MAX_LIMITS = 2, NAME_WIDTH = 48 };
static const double NEARLY_ALL = 0.9, NOTABLE_RUNNABLE = 0.2;

static char *name_of(const struct profile *profile, const struct location *location)
{
    return text_shorten(location_function(profile, location)->name, NAME_WIDTH);
}

static void append_location(GString *text, const char *before, const struct profile *profile,
                            const struct location *location)
{
    text_append(text, before, name_of(profile, location), "");
    if (location->file && location->line)
        text_append(text, " (", text_location(profile, location), ")");
}

static char *describe_wait(enum wait_kind kind, const char *call, const char *whole_object)
{
    bool are_several = g_strcmp0(whole_object, WAIT_OTHER_OBJECTS) == 0;
    g_autofree char *object = whole_object ? text_shorten(whole_object, NAME_WIDTH) : NULL;
    bool is_lock = g_strcmp0(call, "mutex") == 0 || g_strcmp0(call, "rwlock") == 0;
    if (is_lock && object && !are_several)
        return g_strconcat("for the lock ", object, NULL);
    if (is_lock)
        return g_strdup(are_several ? "for several locks" : "for a lock");
    if (kind == WAIT_JOIN)
        return g_strconcat("for ",
                           are_several ? "several threads or children"
                           : object    ? object
                                       : "a thread or child",
                           NULL);
    if (kind == WAIT_SLEEP || kind == WAIT_GPU || !call)
        return g_strdup(kind == WAIT_SLEEP ? "asleep"
                        : kind == WAIT_GPU ? "for the GPU"
                                           : "blocked");
    if (are_several)
        return g_strdup_printf("for %s on several %s", call, kind == WAIT_IO ? "files" : "objects");
    return g_strconcat("for ", call, object ? " on " : "", object, NULL);
}

char *waits_describe_row(const struct profile *profile, const struct wait_row *row)
{
    GString *text = g_string_new(row->idle ? "idle, " : "");
    text_append(text, "", describe_wait(row->kind, row->call, row->object), "");
    if (row->location.function == PROFILE_NONE)
        g_string_append(text, " where no sample saw it");
    else
        text_append(text, " in ", name_of(profile, &row->location), "");
    if (row->holder.function != PROFILE_NONE)
        text_append(text, row->holder_share > 0.5 ? ", held by " : ", held partly by ",
                    name_of(profile, &row->holder), "");
    return g_string_free(text, false);
}

char *waits_describe_hold(const struct profile *profile, const struct hold_row *row)
{
    if (!row->state)
        return g_strdup("changing hands, or unknown");
    GString *text = g_string_new(NULL);
    if (g_str_equal(row->state, "blocked"))
        text_append(text, row->wait.call && row->wait.kind != WAIT_SLEEP ? "waiting " : "",
                    describe_wait(row->wait.kind, row->wait.call, row->wait.object), "");
    else if (row->top.function != PROFILE_NONE && row->top.function != row->location.function)
        text_append(text, "running ", name_of(profile, &row->top), "");
    else
        g_string_append(text, "running");
    return g_string_free(text, false);
}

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
        append_location(text, "", profile, &hold->location);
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
                describe_wait(wait->kind, wait->call, wait->object), "");
    if (wait->share < NEARLY_ALL && (wait->kind == WAIT_LOCK || wait->kind == WAIT_SLEEP))
        text_append(text, ", ", text_percent(wait->share), " of that");
    if (row->location.function != PROFILE_NONE)
        append_location(text, " in ", profile, &row->location);
    g_string_append_c(text, '.');
    if (row->hold.state)
        append_holder(text, profile, &row->hold);
}

void waits_print_limits(FILE *out, const struct style *style, const struct profile *profile,
                        const GArray *limits)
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
}

static struct cell read_kind(G_GNUC_UNUSED const struct profile *profile, const void *kind)
{
    return (struct cell){ wait_kind_names[*(const enum wait_kind *)kind], NAN };
}

static char *show_hold(const struct profile *profile, const void *row)
{
    return waits_describe_hold(profile, row);
}

#define ROW wait_row
const struct column wait_columns[] = {
    { "share", "share", AT(SHARE, share), .adds = true },
    { "seconds", "time", AT(AMOUNT, seconds), .adds = true },
    { "threads", "threads", AT(COUNT, threads), columns_read_int32, .spare = true },
    { "samples", NULL, AT(COUNT, samples), .adds = true },
    { "kind", "kind", AT(TEXT, kind), read_kind },
    { "idle", "idle", AT(FLAG, idle) },
    { "call", "call", AT(TEXT, call), .spare = true },
    { "object", "for", AT(TEXT, object) },
    { "where", "where", AT(TEXT, location), columns_read_name, .is_label = true },
    { NULL, "source", AT(PLACE, location) },
    LOCATION_COLUMNS,
    { "holder", "held by", AT(TEXT, holder), columns_read_name },
    { "holder_share", NULL, AT(SHARE, holder_share) },
    { 0 },
};
#undef ROW

#define ROW hold_row
const struct column hold_columns[] = {
    { "share", "share", AT(SHARE, share), .adds = true },
    { "seconds", "waited", AT(AMOUNT, seconds), .adds = true },
    { "lock", "for the lock", AT(TEXT, lock) },
    { "name", "held by", AT(TEXT, location), columns_read_name },
    { NULL, "source", AT(PLACE, location), .spare = true },
    LOCATION_COLUMNS,
    { "thread", "thread", AT(TEXT, thread), .spare = true },
    { "state", "which was", AT(TEXT, state), .show = show_hold },
    { "running", NULL, AT(TEXT, top), columns_read_name },
    { "call", NULL, AT(TEXT, wait.call) },
    { "object", NULL, AT(TEXT, wait.object) },
    { 0 },
};
#undef ROW

#define ROW limit_row
const struct column limit_columns[] = {
    { "share", "of the run", AT(SHARE, share) },
    { "threads", "threads", AT(COUNT, threads), columns_read_int32 },
    { "at_most", "at most", AT(FLAG, is_upper_bound) },
    { "kind", "kind", AT(TEXT, kind) },
    { "object", "for", AT(TEXT, wait.object) },
    { "where", "where", AT(TEXT, location), columns_read_name, .is_label = true },
    { NULL, "source", AT(PLACE, location) },
    LOCATION_COLUMNS,
    { "where_share", "in it", AT(SHARE, function_share) },
    { "holder", "held by", AT(TEXT, hold.location), columns_read_name },
    { 0 },
};
#undef ROW
