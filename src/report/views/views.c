#include "report/views/views.h"

#include "analysis/calls/callers.h"
#include "analysis/calls/calls.h"
#include "analysis/calls/flat.h"
#include "analysis/calls/graph.h"
#include "analysis/calls/lines.h"
#include "analysis/calls/timed.h"
#include "analysis/calls/tree.h"
#include "analysis/events/gpu.h"
#include "analysis/events/gpu_idle.h"
#include "analysis/events/values.h"
#include "analysis/events/zones.h"
#include "analysis/runs.h"
#include "analysis/threads.h"
#include "report/table/columns.h"
#include "report/views/aliases.h"
#include "report/views/gpu.h"
#include "report/views/ranks.h"
#include "report/views/regions.h"
#include "report/views/timings.h"
#include "report/views/waits.h"
#include "report/views/zones.h"

#include <math.h>

static struct cell read_group(const struct profile *profile, const void *location)
{
    return (struct cell){ location_function(profile, location)->group, NAN };
}

static struct cell read_aliases(const struct profile *profile, const void *location)
{
    return (struct cell){ location_function(profile, location)->aliases, NAN };
}

static struct cell read_inlined(const struct profile *profile, const void *location)
{
    const struct function *function = location_function(profile, location);
    return (struct cell){ NULL, function && function->kind == FUNCTION_INLINED };
}

static struct cell read_int64(G_GNUC_UNUSED const struct profile *profile, const void *field)
{
    int64_t count = *(const int64_t *)field;
    return (struct cell){ NULL, count == PROFILE_NONE ? NAN : (double)count };
}

static struct cell read_relation(G_GNUC_UNUSED const struct profile *profile, const void *relation)
{
    static const char *const names[] = {
        [GRAPH_CALLER] = "caller", [GRAPH_FUNCTION] = "function", [GRAPH_CALLEE] = "callee"
    };
    return (struct cell){ names[*(const enum graph_relation *)relation], NAN };
}

static char *show_graph_share(G_GNUC_UNUSED const struct profile *profile, const void *graph_row)
{
    const struct graph_row *row = graph_row;
    return row->relation == GRAPH_FUNCTION ? g_strdup_printf("%.1f%%", 100 * row->aggregate.share)
                                           : NULL;
}

static char *show_graph_name(const struct profile *profile, const void *graph_row)
{
    static const char *const arrows[] = {
        [GRAPH_CALLER] = "  ← ", [GRAPH_FUNCTION] = "", [GRAPH_CALLEE] = "  → "
    };
    const struct graph_row *row = graph_row;
    const struct function *function = location_function(profile, &row->location);
    g_autofree char *name = function      ? aliases_marked_name(function)
                            : row->others ? text_counted(row->others, "other", "others")
                                          : g_strdup("[unknown]");
    return g_strconcat(arrows[row->relation], name, NULL);
}

static char *show_peak(G_GNUC_UNUSED const struct profile *profile, const void *run_row)
{
    int64_t bytes = ((const struct run_row *)run_row)->run.peak_bytes;
    return bytes == PROFILE_NONE ? g_strdup("-") : text_bytes((double)bytes);
}

static char *show_gives(G_GNUC_UNUSED const struct profile *profile, const void *run_row)
{
    static const char *const words[2][2] = { { "nothing", "times" }, { "counts", "both" } };
    const struct run *run = &((const struct run_row *)run_row)->run;
    return g_strdup(words[run->gives_counts][run->gives_times]);
}

/* A function that only ran or waited has no place in a table of bytes or events. */
static bool has_none_of_the_metric(const struct scope *scope, const void *flat_row)
{
    const struct aggregate *aggregate = &((const struct flat_row *)flat_row)->aggregate;
    return !measure_is_time(scope->metric) && aggregate->self == 0 && aggregate->total == 0;
}

static void remark_on_arcs(FILE *out, const struct style *style, const struct scope *scope)
{
    if (!calls_have_arcs(scope) && !profile_origin(scope->profile))
        text_print_wrapped(out, style,
                           "Calls from each caller are unknown; 'tare run --arcs' counts them.");
}

static void remark_on_graph(FILE *out, const struct style *style, const struct scope *scope)
{
    text_print_wrapped(out, style,
                       measure_is_time(scope->metric)
                           ? "← is a caller and → a callee, with the time spent in that call. In a "
                             "recursion, those times overlap."
                           : "← is a caller and → a callee, with the amount under that call. In a "
                             "recursion, those amounts overlap.");
    remark_on_arcs(out, style, scope);
}

static void remark_on_timings(FILE *out, const struct style *style, const struct scope *scope)
{
    if (scope->profile->timings->len == 0)
        text_print_wrapped(out, style, "'tare run --time GLOB' times each call of a function.");
    timings_print_remarks(out, style, scope);
}

#define TAIL_CALL_FOOTNOTE                                                                          \
    "† Never called from there: a tail call takes its caller's place on the stack, so this time " \
    "belongs to one of the function's other callers."

// clang-format off
#define INLINED_COLUMN { "inlined", "inlined", AT(FLAG, location), read_inlined }
#define ARC_COLUMNS                                                                                \
    { "calls", "calls", AT(COUNT, calls) },                                                        \
    { "tail_call", "†", AT(FLAG, tail_call), .footnote = TAIL_CALL_FOOTNOTE }
// clang-format on

#define ROW flat_row
static const struct column flat_columns[] = {
    { "share", "share", AT(SHARE, aggregate.share), .adds = true },
    { "cumulative", "cumul.", AT(CUMULATIVE, aggregate.share), .spare = true },
    { "self", "self", AT(AMOUNT, aggregate.self), .adds = true },
    { "inflated", "*", AT(FLAG, inflated), .footnote = INFLATED_FOOTNOTE },
    { "total", "total", AT(AMOUNT, aggregate.total) },
    { "calls", "calls", AT(COUNT, calls) },
    { "child_calls", "child calls", AT(COUNT, child_calls), .spare = true },
    { "self_per_call", "self/call", AT(PER_CALL, self_per_call), .spare = true },
    { "total_per_call", "total/call", AT(PER_CALL, total_per_call), .spare = true },
    { "runnable", NULL, AT(AMOUNT, runnable) },
    { "blocked", NULL, AT(AMOUNT, blocked) },
    { "samples", NULL, AT(COUNT, aggregate.samples), .adds = true },
    { "name", "function", AT(TEXT, location), columns_read_name },
    { NULL, "source", AT(PLACE, location), .spare = true },
    LOCATION_COLUMNS,
    { "group", NULL, AT(TEXT, location), read_group },
    INLINED_COLUMN,
    PER_CALL_COLUMNS,
    { "aliases", NULL, AT(LINES, location), read_aliases },
    { "share_interval.low", NULL, AT(SHARE, share_interval.low), .is_element = true },
    { "share_interval.high", NULL, AT(SHARE, share_interval.high), .is_element = true },
    { 0 },
};
#undef ROW

#define ROW tree_row
static const struct column tree_columns[] = {
    { "depth", NULL, AT(ID, depth) },
    { "share", "share", AT(SHARE, aggregate.share) },
    { "total", "total", AT(AMOUNT, aggregate.total) },
    { "self", "self", AT(AMOUNT, aggregate.self) },
    { "samples", NULL, AT(COUNT, aggregate.samples) },
    { "name", "function", AT(TEXT, location), columns_read_name, .indents = true },
    { NULL, "source", AT(PLACE, location), .spare = true },
    LOCATION_COLUMNS,
    INLINED_COLUMN,
    { "recursive", "recursive", AT(FLAG, recursive) },
    { 0 },
};
#undef ROW

#define ROW caller_row
static const struct column caller_columns[] = {
    { "share", "share", AT(SHARE, aggregate.share), .adds = true },
    { "self", "self", AT(AMOUNT, aggregate.self), .adds = true },
    { "total", "total", AT(AMOUNT, aggregate.total) },
    ARC_COLUMNS,
    { "samples", NULL, AT(COUNT, aggregate.samples), .adds = true },
    { "name", "function", AT(TEXT, location), columns_read_name, .dittos = true },
    LOCATION_COLUMNS,
    INLINED_COLUMN,
    { "caller", "called from", AT(TEXT, caller), columns_read_name },
    { "caller_module", NULL, AT(TEXT, caller), columns_read_module },
    { "recursive", "recursive", AT(FLAG, recursive) },
    { 0 },
};
#undef ROW

#define ROW graph_row
static const struct column graph_columns[] = {
    { "function", NULL, AT(TEXT, block), columns_read_name },
    { "function_module", NULL, AT(TEXT, block), columns_read_module },
    { "relation", NULL, AT(TEXT, relation), read_relation },
    { "share", "share", AT(SHARE, aggregate.share), .show = show_graph_share },
    { "total", "total", AT(AMOUNT, aggregate.total) },
    { "self", "self", AT(AMOUNT, aggregate.self) },
    ARC_COLUMNS,
    { "samples", NULL, AT(COUNT, aggregate.samples) },
    { "name", "function", AT(TEXT, location), columns_read_name, show_graph_name },
    { NULL, "source", AT(PLACE, location), .spare = true },
    LOCATION_COLUMNS,
    INLINED_COLUMN,
    { "recursive", "recursive", AT(FLAG, recursive) },
    { 0 },
};
#undef ROW

#define ROW timed_row
static const struct column timed_columns[] = {
    { "n", "calls", AT(COUNT, per_call.n), .adds = true },
    { "untimed", "untimed", AT(COUNT, untimed), .if_any = true, .is_detail = true },
    { "mean", "mean", AT(PER_CALL, per_call.mean) },
    { "too_short", TOO_SHORT_MARK, AT(FLAG, too_short), .footnote = TOO_SHORT_FOOTNOTE },
    { "stddev", "stddev", AT(PER_CALL, per_call.stddev), .spare = true },
    { "min", "min", AT(PER_CALL, per_call.min), .spare = true },
    { "p50", "median", AT(PER_CALL, per_call.p50) },
    { "p99", "p99", AT(PER_CALL, per_call.p99) },
    { "max", "max", AT(PER_CALL, per_call.max) },
    { "self_mean", "self mean", AT(PER_CALL, per_call.self_mean), .spare = true,
      .is_detail = true },
    { "self_stddev", "self stddev", AT(PER_CALL, per_call.self_stddev), .spare = true,
      .is_detail = true },
    { "name", "function", AT(TEXT, location), columns_read_name },
    { NULL, "source", AT(PLACE, location), .spare = true },
    LOCATION_COLUMNS,
    { 0 },
};
#undef ROW

#define ROW line_row
static const struct column line_columns[] = {
    { "share", "share", AT(SHARE, aggregate.share), .adds = true },
    { "self", "self", AT(AMOUNT, aggregate.self), .adds = true },
    { "total", "total", AT(AMOUNT, aggregate.total) },
    { "samples", NULL, AT(COUNT, aggregate.samples), .adds = true },
    { NULL, "line", AT(PLACE, location) },
    { "name", "function", AT(TEXT, location), columns_read_name },
    LOCATION_COLUMNS,
    INLINED_COLUMN,
    { 0 },
};
#undef ROW

#define ROW thread_row
static const struct column thread_columns[] = {
    { "run", "run", AT(ID, process.run), .if_varied = true },
    { "rank", "rank", AT(ID, process.rank) },
    { "pid", "pid", AT(ID, process.pid), .if_varied = true },
    { "tid", "tid", AT(ID, thread.tid) },
    { "start", "start", AT(AMOUNT, thread.start_s), .spare = true, .if_varied = true },
    { "wall", "wall", AT(AMOUNT, thread.wall_s), .adds = true },
    { "cpu", "cpu", AT(AMOUNT, thread.cpu_s), .adds = true },
    { "runnable", "runnable", AT(AMOUNT, thread.runnable_s), .adds = true },
    { "blocked", "blocked", AT(AMOUNT, thread.blocked_s), .adds = true },
    { "name", "thread", AT(TEXT, thread.name) },
    { "process", "process", AT(TEXT, process.name), .if_varied = true },
    { "counted", NULL, AT(FLAG, thread.counted) },
    { "self", NULL, AT(AMOUNT, self) },
    { 0 },
};

static const struct column thread_metric_columns[] = {
    { "run", NULL, AT(ID, process.run) },
    { "rank", "rank", AT(ID, process.rank), .if_varied = true },
    { "pid", "pid", AT(ID, process.pid), .if_varied = true },
    { "tid", "tid", AT(ID, thread.tid) },
    { "start", .type = COLUMN_UNKNOWN },
    { "wall", .type = COLUMN_UNKNOWN },
    { "cpu", .type = COLUMN_UNKNOWN },
    { "runnable", .type = COLUMN_UNKNOWN },
    { "blocked", .type = COLUMN_UNKNOWN },
    { "self", "self", AT(AMOUNT, self), .adds = true },
    { "share", "share", AT(SHARE, share), .adds = true },
    { "samples", "samples", AT(COUNT, samples), .adds = true, .spare = true },
    { "name", "thread", AT(TEXT, thread.name) },
    { "process", NULL, AT(TEXT, process.name) },
    { "counted", NULL, AT(FLAG, thread.counted) },
    { 0 },
};
#undef ROW

#define ROW process_row
static const struct column process_columns[] = {
    { "run", "run", AT(ID, process.run), .if_varied = true },
    { "rank", "rank", AT(ID, process.rank) },
    { "pid", "pid", AT(ID, process.pid) },
    { "threads", "threads", AT(COUNT, threads), columns_read_int32, .adds = true },
    { "cpu", "cpu", AT(AMOUNT, cpu_s), .adds = true },
    { "ending", "ending", AT(TEXT, process.ending) },
    { "exit_status", "status", AT(ID, process.exit_status) },
    { "name", "process", AT(TEXT, process.name) },
    { "command", "command", AT(TEXT, process.command) },
    { "self", NULL, AT(AMOUNT, self) },
    { 0 },
};

static const struct column process_metric_columns[] = {
    { "run", "run", AT(ID, process.run), .if_varied = true },
    { "rank", "rank", AT(ID, process.rank) },
    { "pid", "pid", AT(ID, process.pid) },
    { "threads", "threads", AT(COUNT, threads), columns_read_int32, .adds = true },
    { "cpu", .type = COLUMN_UNKNOWN },
    { "self", "self", AT(AMOUNT, self), .adds = true },
    { "share", "share", AT(SHARE, share), .adds = true },
    { "ending", "ending", AT(TEXT, process.ending) },
    { "exit_status", "status", AT(ID, process.exit_status) },
    { "name", "process", AT(TEXT, process.name) },
    { "command", "command", AT(TEXT, process.command) },
    { 0 },
};
#undef ROW

#define ROW run_row
static const struct column run_columns[] = {
    { "run", "run", AT(ID, number) },
    { "wall", "wall", AT(AMOUNT, run.wall_s) },
    { "user", "user", AT(AMOUNT, run.user_s) },
    { "system", "system", AT(AMOUNT, run.system_s) },
    { "overhead", "tare added", AT(AMOUNT, run.overhead_s), .spare = true },
    { "peak_bytes", "peak", AT(COUNT, run.peak_bytes), read_int64, show_peak },
    { "self", NULL, AT(AMOUNT, self) },
    { "ending", NULL, AT(TEXT, run.ending) },
    { "exit_status", "status", AT(ID, run.exit_status) },
    { NULL, "gives", AT(TEXT, run.ending), .show = show_gives },
    { "gives_counts", NULL, AT(FLAG, run.gives_counts) },
    { "gives_times", NULL, AT(FLAG, run.gives_times) },
    { 0 },
};

static const struct column run_metric_columns[] = {
    { "run", "run", AT(ID, number) },
    { "self", "self", AT(AMOUNT, self) },
    { "exit_status", "status", AT(ID, run.exit_status) },
    { NULL, "gives", AT(TEXT, run.ending), .show = show_gives },
    { 0 },
};
#undef ROW

const struct view views[] = {
    { .name = "flat",
      .purpose = "each function's time and calls",
      .array = "functions",
      .row_noun = "function",
      .rows_noun = "functions",
      .rows = flat_rows,
      .is_left_out_of_text = has_none_of_the_metric,
      .columns = flat_columns,
      .has_location = true,
      .always_in_json = true,
      .companion = "imbalance" },
    { .name = "tree",
      .purpose = "time by call path",
      .array = "tree",
      .row_noun = "path",
      .rows_noun = "paths",
      .rows = tree_rows,
      .columns = tree_columns,
      .has_location = true,
      .is_tree = true },
    { .name = "callers",
      .purpose = "each function's time and calls, by who called it",
      .array = "callers",
      .row_noun = "pair",
      .rows_noun = "pairs",
      .rows = caller_rows,
      .columns = caller_columns,
      .has_location = true,
      .print_remarks = remark_on_arcs },
    { .name = "graph",
      .purpose = "each function between its callers and its callees",
      .array = "graph",
      .row_noun = "function",
      .rows_noun = "functions",
      .rows = graph_functions,
      .columns = graph_columns,
      .has_location = true,
      .is_graph = true,
      .print_remarks = remark_on_graph },
    { .name = "lines",
      .purpose = "time by line of source",
      .array = "lines",
      .row_noun = "line",
      .rows_noun = "lines",
      .rows = line_rows,
      .columns = line_columns,
      .has_location = true },
    { .name = "waits",
      .purpose = "what threads were blocked on, and where",
      .array = "waits",
      .row_noun = "wait",
      .rows_noun = "waits",
      .rows = wait_rows,
      .columns = wait_columns,
      .metric = MEASURE_BLOCKED,
      .has_location = true,
      .always_in_json = true,
      .companion = "holders",
      .page = { .title = "Waiting", .tab = "waits", .tab_title = "Waits" } },
    { .name = "holders",
      .purpose = "who held a lock or ended a wait, and what it was doing",
      .array = "holders",
      .row_noun = "holder or waker",
      .rows_noun = "holders and wakers",
      .rows = hold_rows,
      .columns = hold_columns,
      .metric = MEASURE_BLOCKED,
      .has_location = true,
      .always_in_json = true,
      .page = { .title = "Who kept them waiting", .tab = "waits", .tab_title = "Waits" } },
    { .name = "timed",
      .purpose = "the spread of single calls, from 'tare run --time'",
      .array = "timed",
      .row_noun = "timed function",
      .rows_noun = "timed functions",
      .rows = timed_rows,
      .columns = timed_columns,
      .has_location = true,
      .title = "the time of single calls",
      .print_remarks = remark_on_timings,
      .section = "Timed calls",
      .page = { .title = "Timed calls", .tab = "timed", .tab_title = "Timed calls" } },
    { .name = "limits",
      .purpose = "what the wall time depended on",
      .array = "limits",
      .row_noun = "limit",
      .rows_noun = "limits",
      .rows = limit_rows,
      .columns = limit_columns,
      .metric = METRIC_WALL,
      .has_location = true,
      .title = "what limits wall time",
      .always_in_json = true },
    { .name = "threads",
      .purpose = "each thread's time: on CPU, runnable and blocked",
      .array = "threads",
      .row_noun = "thread",
      .rows_noun = "threads",
      .rows = thread_rows,
      .columns = thread_columns,
      .metric = METRIC_WALL,
      .crowded_sort = "cpu",
      .always_in_json = true,
      .shows_mean = true },
    { .name = "processes",
      .purpose = "each process's command, CPU time and ending",
      .array = "processes",
      .row_noun = "process",
      .rows_noun = "processes",
      .rows = process_rows,
      .columns = process_columns,
      .metric = MEASURE_CPU,
      .crowded_sort = "cpu",
      .always_in_json = true,
      .page = { .title = "Processes", .has_own_names = true } },
    { .name = "ranks",
      .purpose = "each rank's time: computing, in MPI, and how it ended",
      .array = "ranks",
      .row_noun = "rank",
      .rows_noun = "ranks",
      .rows = rank_rows,
      .columns = rank_columns,
      .metric = METRIC_WALL,
      .title = "each rank",
      .crowded_sort = "compute",
      .print_remarks = ranks_remark,
      .always_in_json = true,
      .shows_mean = true,
      .spans_runs = true,
      .companion = "mpi",
      .page = { .title = "Each rank" } },
    { .name = "imbalance",
      .purpose = "each function's self time over ranks or threads: mean, least and most",
      .array = "imbalance",
      .row_noun = "function",
      .rows_noun = "functions",
      .rows = imbalance_rows,
      .columns = imbalance_columns,
      .has_location = true,
      .print_remarks = ranks_remark_on_imbalance,
      .section = "Imbalance",
      .has_own_section = true,
      .companion_rows = 10,
      .always_in_json = true },
    { .name = "mpi",
      .purpose = "the wall time in each call of MPI, over ranks",
      .array = "mpi",
      .row_noun = "call of MPI",
      .rows_noun = "calls of MPI",
      .rows = imbalance_mpi_rows,
      .columns = mpi_columns,
      .metric = METRIC_WALL,
      .has_location = true,
      .title = "wall time in calls of MPI",
      .print_remarks = ranks_remark_on_mpi,
      .always_in_json = true,
      .page = { .title = "Wall time in calls of MPI" } },
    { .name = "regions",
      .purpose = "each OpenMP region's time, efficiency and imbalance",
      .array = "regions",
      .row_noun = "region",
      .rows_noun = "regions",
      .rows = region_rows,
      .columns = region_columns,
      .metric = METRIC_WALL,
      .has_location = true,
      .title = "OpenMP's parallel regions",
      .print_remarks = regions_remark },
    { .name = "runs",
      .purpose = "each run's times, from 'tare run --runs'",
      .array = "runs",
      .row_noun = "run",
      .rows_noun = "runs",
      .rows = run_rows,
      .columns = run_columns,
      .metric = METRIC_WALL,
      .title = "each run",
      .always_in_json = true,
      .page = { .title = "Runs" } },
    { .name = "gpu",
      .purpose = "each kernel, copy and fill, and the host's calls",
      .array = "gpu",
      .row_noun = "kind of GPU work",
      .rows_noun = "kinds of GPU work",
      .rows = gpu_rows,
      .columns = gpu_columns,
      .metric = METRIC_WALL,
      .title = "time on the GPU",
      .print_remarks = gpu_remark,
      .always_in_json = true,
      .section = "GPU time",
      .companion = "gpu-host",
      .page = { .title = "Work on the GPU", .tab = "gpu", .tab_title = "GPU" } },
    { .name = "gpu-launches",
      .purpose = "the same work, apart by line, stream and shape",
      .array = "gpu_launches",
      .row_noun = "launch",
      .rows_noun = "launches",
      .rows = gpu_launch_rows,
      .columns = gpu_columns,
      .metric = METRIC_WALL,
      .title = "time on the GPU",
      .print_remarks = gpu_remark },
    { .name = "gpu-host",
      .purpose = "the host's time in calls of CUDA and OpenCL",
      .array = "gpu_host",
      .row_noun = "call",
      .rows_noun = "calls of CUDA or OpenCL",
      .rows = gpu_host_rows,
      .columns = gpu_host_columns,
      .metric = METRIC_WALL,
      .title = "wall time in calls of CUDA and OpenCL",
      .print_remarks = gpu_remark,
      .always_in_json = true,
      .page = { .title = "Calls on the host", .tab = "gpu", .tab_title = "GPU" } },
    { .name = "gpu-causes",
      .purpose = "copies and launches that leave a device idle",
      .array = "gpu_causes",
      .row_noun = "cause of idle time",
      .rows_noun = "causes of idle time",
      .rows = gpu_cause_rows,
      .columns = gpu_cause_columns,
      .metric = METRIC_WALL,
      .title = "the usual causes of a device's idle time",
      .print_remarks = gpu_remark,
      .page = { .title = "Causes of idle time", .tab = "gpu", .tab_title = "GPU" } },
    { .name = "gpu-devices",
      .purpose = "how busy each device was",
      .array = "gpu_devices",
      .row_noun = "device",
      .rows_noun = "devices",
      .rows = gpu_device_rows,
      .columns = gpu_device_columns,
      .metric = METRIC_WALL,
      .title = "each device",
      .always_in_json = true,
      .page = { .title = "Devices", .tab = "gpu", .tab_title = "GPU", .leads_tab = true } },
    { .name = "zones",
      .purpose = "the calls and wall time of each TARE_ZONE",
      .array = "zones",
      .row_noun = "zone",
      .rows_noun = "zones",
      .rows = zone_rows,
      .columns = zone_columns,
      .metric = METRIC_WALL,
      .title = "wall time in zones",
      .print_remarks = zones_remark_on_zones,
      .always_in_json = true,
      .section = "Zone calls",
      .page = { .title = "Zones", .tab = "zones", .tab_title = "Zones", .has_own_names = true } },
    { .name = "zone-tree",
      .purpose = "zones inside zones",
      .array = "zone_tree",
      .row_noun = "path",
      .rows_noun = "paths of zones",
      .rows = zone_tree_rows,
      .columns = zone_tree_columns,
      .metric = METRIC_WALL,
      .is_tree = true,
      .title = "wall time in zones",
      .print_remarks = zones_remark_on_zones,
      .page = { .title = "Zones inside zones",
                .tab = "zones",
                .tab_title = "Zones",
                .has_own_names = true } },
    { .name = "values",
      .purpose = "the spread of each TARE_VALUE",
      .array = "values",
      .row_noun = "value",
      .rows_noun = "values",
      .rows = value_rows,
      .columns = value_columns,
      .metric = METRIC_WALL,
      .title = "values",
      .print_remarks = zones_remark_on_values,
      .always_in_json = true,
      .section = "Values",
      .page = { .title = "Values",
                .tab = "zones",
                .tab_title = "Values and probes",
                .has_own_names = true } },
    { .name = "probes",
      .purpose = "the hits of static probes, from 'tare run --probe'",
      .array = "probes",
      .row_noun = "probe",
      .rows_noun = "probes",
      .rows = probe_rows,
      .columns = probe_columns,
      .metric = METRIC_WALL,
      .title = "static probes",
      .print_remarks = zones_remark_on_probes,
      .always_in_json = true,
      .section = "Probe hits",
      .companion = "arguments",
      .page = { .title = "Probes",
                .tab = "zones",
                .tab_title = "Values and probes",
                .has_own_names = true } },
    { .name = "arguments",
      .purpose = "the spread of those probes' arguments",
      .array = "arguments",
      .row_noun = "argument",
      .rows_noun = "arguments of probes",
      .rows = argument_rows,
      .columns = argument_columns,
      .metric = METRIC_WALL,
      .title = "the arguments of static probes",
      .print_remarks = zones_remark_on_probes,
      .always_in_json = true,
      .page = { .title = "Arguments of probes",
                .tab = "zones",
                .tab_title = "Values and probes",
                .has_own_names = true } },
    { 0 },
};

const struct view *view_for(const struct view *view, const struct scope *scope, bool for_people)
{
    static const struct view threads_by_metric = { .name = "threads",
                                                   .array = "threads",
                                                   .row_noun = "thread",
                                                   .rows_noun = "threads",
                                                   .rows = thread_rows,
                                                   .columns = thread_metric_columns,
                                                   .crowded_sort = "self",
                                                   .shows_mean = true };
    static const struct view imbalance_of_threads = { .name = "imbalance",
                                                      .array = "imbalance",
                                                      .row_noun = "function",
                                                      .rows_noun = "functions",
                                                      .rows = imbalance_thread_rows,
                                                      .columns = thread_imbalance_columns,
                                                      .has_location = true };
    static const struct view processes_by_metric = { .name = "processes",
                                                     .row_noun = "process",
                                                     .rows_noun = "processes",
                                                     .rows = process_rows,
                                                     .columns = process_metric_columns,
                                                     .crowded_sort = "self" };
    static const struct view runs_by_metric = { .name = "runs",
                                                .row_noun = "run",
                                                .rows_noun = "runs",
                                                .rows = run_rows,
                                                .columns = run_metric_columns };
    if (view->rows == imbalance_rows && scope->ranks < 2 && scope->threads > 1)
        return &imbalance_of_threads;
    const struct profile *profile = scope->profile;
    if (view->rows == thread_rows &&
        (!measures_divide_wall(profile) || (for_people && !measure_is_thread_time(scope->metric))))
        return &threads_by_metric;
    bool is_default =
        profile->measures->len == 0 || measures_find(profile, scope->metric->name) == 0;
    if (for_people && !is_default && view->rows == process_rows)
        return &processes_by_metric;
    if (for_people && !is_default && view->rows == run_rows)
        return &runs_by_metric;
    return view;
}

const struct view *view_named(const char *name)
{
    for (const struct view *view = views; view->name; view++)
        if (g_str_equal(view->name, name))
            return view;
    return NULL;
}
