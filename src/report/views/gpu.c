#include "report/views/gpu.h"

#include "analysis/events/gpu.h"
#include "analysis/events/gpu_idle.h"
#include "analysis/overview.h"
#include "report/table/columns.h"

static char *show_bytes(G_GNUC_UNUSED const struct profile *profile, const void *row)
{
    double bytes = ((const struct gpu_row *)row)->bytes;
    return isnan(bytes) ? NULL : text_bytes(bytes);
}

static char *show_bandwidth(G_GNUC_UNUSED const struct profile *profile, const void *row)
{
    double bandwidth = ((const struct gpu_row *)row)->bandwidth;
    g_autofree char *bytes = isnan(bandwidth) ? NULL : text_bytes(bandwidth);
    return bytes ? g_strconcat(bytes, "/s", NULL) : NULL;
}

static char *show_launchers(G_GNUC_UNUSED const struct profile *profile, const void *row)
{
    const char *const *names = ((const struct gpu_row *)row)->launched_from;
    return g_strconcat(names[0] ? names[0] : "-", names[1] ? " and others" : "", NULL);
}

#define ROW gpu_row
const struct column gpu_columns[] = {
    { "total", "total", AT(AMOUNT, total), .adds = true },
    { "share", "share", AT(SHARE, share), .adds = true },
    { "calls", "calls", AT(COUNT, calls), .adds = true },
    { "untimed", "untimed", AT(COUNT, untimed), .if_any = true },
    { "partial", "partial", AT(COUNT, partial), .if_any = true },
    { NULL, "mean", AT(PER_CALL, per_call.mean) },
    { NULL, "p99", AT(PER_CALL, per_call.p99), .spare = true, .is_detail = true },
    { "bytes", "bytes", AT(COUNT, bytes), .show = show_bytes, .spare = true },
    { "bandwidth", "speed", AT(COUNT, bandwidth), .show = show_bandwidth, .spare = true },
    { "device", "device", AT(ID, device), .if_varied = true },
    { "stream", "stream", AT(ID, stream), .if_varied = true, .is_detail = true },
    { "grid", "grid", AT(TEXT, grid), .spare = true, .is_detail = true },
    { "block", "block", AT(TEXT, block), .spare = true, .is_detail = true },
    { "kind", "kind", AT(TEXT, kind), .spare = true, .is_detail = true },
    { "name", "work", AT(TEXT, name) },
    { "launched_from", "launched from", AT(LIST, launched_from), .show = show_launchers },
    { NULL, "source", AT(PLACE, location), .spare = true },
    PLACE_COLUMNS(location),
    PER_CALL_COLUMNS,
    { 0 },
};

const struct column gpu_host_columns[] = {
    { "total", "on the host", AT(AMOUNT, total), .adds = true },
    { "calls", "calls", AT(COUNT, calls), .adds = true },
    { "partial", "partial", AT(COUNT, partial), .if_any = true },
    { NULL, "mean", AT(PER_CALL, per_call.mean) },
    { NULL, "max", AT(PER_CALL, per_call.max), .spare = true },
    { "kind", "kind", AT(TEXT, kind) },
    { "name", "call", AT(TEXT, name) },
    { "where", "where", AT(TEXT, launched_from) },
    { NULL, "source", AT(PLACE, location), .spare = true },
    PLACE_COLUMNS(location),
    PER_CALL_COLUMNS,
    { 0 },
};
#undef ROW

#define ROW gpu_device_row
const struct column gpu_device_columns[] = {
    { "device", "device", AT(ID, device) },
    { "busy", "busy", AT(AMOUNT, busy) },
    { "incomplete", "+", AT(FLAG, is_incomplete),
      .footnote = "+ At least: some work has no record, or no times." },
    { "share", "of the run", AT(SHARE, share) },
    { "idle", "idle", AT(AMOUNT, idle) },
    { "processes", "processes", AT(COUNT, processes) },
    { "kernels", "kernels", AT(AMOUNT, kernels) },
    { "copies", "copies", AT(AMOUNT, copies) },
    { "fills", "fills", AT(AMOUNT, fills) },
    { "copied_bytes", "bytes copied", AT(COUNT, copied_bytes) },
    { "interface", "through", AT(TEXT, interface) },
    { "name", "name", AT(TEXT, name) },
    { 0 },
};
#undef ROW

#define ROW gpu_cause_row
const struct column gpu_cause_columns[] = {
    { "idle", "idle", AT(AMOUNT, idle), .adds = true },
    { "total", "busy", AT(AMOUNT, total), .adds = true },
    { "calls", "calls", AT(COUNT, calls), .adds = true },
    { "cause", "cause", AT(TEXT, cause_name) },
    { "name", "work", AT(TEXT, name) },
    { "where", "launched from", AT(TEXT, where) },
    { NULL, "source", AT(PLACE, location) },
    PLACE_COLUMNS(location),
    { 0 },
};
#undef ROW

struct part {
    double seconds;
    const char *purpose;
};

/* Lists amounts of time, as in "3 ms in kernels, 1 ms in copies". */
static void append_parts(GString *line, const struct part *parts, size_t count)
{
    const char *before = "";
    for (const struct part *part = parts; part < parts + count; part++) {
        if (!(part->seconds > 0))
            continue;
        g_autofree char *duration = text_duration(part->seconds);
        g_string_append_printf(line, "%s%s %s", before, duration, part->purpose);
        before = ", ";
    }
}

static void describe_device(GString *line, const struct gpu_device_row *device)
{
    g_string_append_printf(line, "%s device %d", device->interface, device->device);
    if (device->name)
        g_string_append_printf(line, " (%s)", device->name);
    if (!isnan(device->busy)) {
        bool is_sum = isnan(device->share);
        g_autofree char *busy = text_duration(device->busy);
        g_autofree char *part =
            is_sum ? text_count(device->processes) : text_percent(device->share);
        g_string_append_printf(line, " was busy for %s%s, ",
                               device->is_incomplete ? "at least " : "", busy);
        g_string_append_printf(line, is_sum ? "summed over %s processes" : "%s of the run", part);
    }
    g_string_append(line, device->kernels + device->copies + device->fills > 0 ? ": " : "");
    g_autofree char *bytes = text_bytes(device->copied_bytes);
    g_autofree char *copies =
        device->copied_bytes > 0 ? g_strconcat("copying ", bytes, NULL) : g_strdup("copying");
    const struct part parts[] = { { device->kernels, "in kernels" },
                                  { device->copies, copies },
                                  { device->fills, "filling" } };
    append_parts(line, parts, G_N_ELEMENTS(parts));
}

/* Appends "draw (draw.c:87)". */
static void append_location(GString *line, const struct profile *profile,
                            const struct location *location)
{
    enum { NAME_COLUMNS = 48 };
    const struct function *function = location_function(profile, location);
    text_append(line, "", text_shorten(function ? function->name : MARKER_CUT, NAME_COLUMNS), "");
    if (function)
        text_append(line, " (", text_location(profile, location), ")");
}

/* Idle time gets a sentence only if it is this long, and this large a part of the run. A function
 * or a cause is named only if it has this large a part of the idle time. */
static const double least_idle_s = 0.02, least_share_of_run = 0.1, least_share_of_idle = 0.2;

static void append_culprit(GString *line, const struct scope *scope, const struct gpu_idle_row *row)
{
    if (row->location.function == PROFILE_NONE) {
        g_string_append(line, "unknown code");
        return;
    }
    bool is_wait = row->waiting > row->idle / 2;
    g_string_append(line, row->launching > row->idle / 2 ? "launch latency in "
                          : is_wait                      ? "a wait in "
                                                         : "");
    append_location(line, scope->profile, &row->location);
    if (!is_wait)
        return;
    struct location waited_for = gpu_idle_waited_for(scope, row->location.function);
    if (waited_for.function != PROFILE_NONE)
        append_location(g_string_append(line, " for "), scope->profile, &waited_for);
}

/* Appends ": 70% due to parse (a.c:3), and 25% to a wait in load (a.c:9)". */
static void append_culprits(GString *line, const struct scope *scope, double idle_s)
{
    enum { MOST_NAMED = 2 };
    g_autoptr(GArray) rows = gpu_idle_rows(scope);
    for (guint i = 0; i < MIN(rows->len, MOST_NAMED); i++) {
        const struct gpu_idle_row *row = PROFILE_ROW(rows, gpu_idle_row, i);
        if (i > 0 && row->idle < least_share_of_idle * idle_s)
            break;
        text_append(line, i ? ", and " : ": ", text_percent(row->idle / idle_s),
                    i ? " to " : " due to ");
        append_culprit(line, scope, row);
    }
}

static void append_main_cause(GString *line, const struct scope *scope, double idle_s)
{
    static const char *const nouns[][2] = {
        [GPU_CAUSE_SYNCHRONOUS_COPY] = { "synchronous copy", "synchronous copies" },
        [GPU_CAUSE_PAGEABLE_COPY] = { "copy of pageable memory", "copies of pageable memory" },
        [GPU_CAUSE_SYNCHRONOUS_PAGEABLE_COPY] = { "synchronous copy of pageable memory",
                                                  "synchronous copies of pageable memory" },
        [GPU_CAUSE_SHORT_KERNEL] = { "kernel that is shorter than its launch",
                                     "kernels that are shorter than their launch" },
    };
    g_autoptr(GArray) rows = gpu_cause_rows(scope);
    const struct gpu_cause_row *row = rows->len ? PROFILE_ROW(rows, gpu_cause_row, 0) : NULL;
    if (!row || row->idle < least_share_of_idle * idle_s)
        return;
    text_append(line, " Up to ", text_duration(row->idle), " of it comes from ");
    text_append(line, "", text_counted(row->calls, nouns[row->cause][0], nouns[row->cause][1]),
                ", in ");
    append_location(line, scope->profile, &row->location);
    g_string_append_c(line, '.');
}

static void print_idle_time(FILE *out, const struct style *style, const struct scope *scope,
                            const GArray *devices, const char *indent)
{
    double idle_s = 0, users = 0; /* Each process's use of each device counts as one user. */
    for (guint i = 0; i < devices->len; i++) {
        idle_s += PROFILE_ROW(devices, gpu_device_row, i)->idle;
        users += PROFILE_ROW(devices, gpu_device_row, i)->processes;
    }
    if (devices->len == 0)
        return;
    double least_s = fmax(least_idle_s, least_share_of_run * overview_of(scope->profile).wall_s);
    if (!(idle_s / users >= least_s))
        return;
    g_autoptr(GString) line = g_string_new(indent);
    g_string_append_printf(line, "The %s idle between launches for %s",
                           devices->len > 1 ? "devices were" : "device was",
                           gpu_is_incomplete(scope->profile) ? "at most " : "");
    text_append(line, "", text_duration(idle_s), users > 1.5 ? " in sum" : "");
    append_culprits(line, scope, idle_s);
    g_string_append_c(line, '.');
    append_main_cause(line, scope, idle_s);
    text_print_wrapped(out, style, line->str);
}

void gpu_print_overview(FILE *out, const struct style *style, const struct scope *scope,
                        const char *indent)
{
    g_autoptr(GArray) devices = gpu_device_rows(scope);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < devices->len; i++) {
        describe_device(g_string_assign(line, indent), PROFILE_ROW(devices, gpu_device_row, i));
        text_print_wrapped(out, style, g_string_append_c(line, '.')->str);
    }
    const struct part parts[] = {
        { gpu_seconds(scope, GPU_KIND_WAIT), "waiting for the GPU" },
        { gpu_seconds(scope, GPU_KIND_START_UP), "on GPU start-up" },
        { gpu_seconds(scope, GPU_KIND_ALLOCATION), "allocating" },
        { gpu_seconds(scope, GPU_KIND_LAUNCH), "launching" },
    };
    g_string_printf(line, "%sThe host spent %s", indent,
                    gpu_is_incomplete(scope->profile) ? "at least " : "");
    size_t length = line->len;
    append_parts(line, parts, G_N_ELEMENTS(parts));
    if (line->len > length)
        text_print_wrapped(out, style, g_string_append_c(line, '.')->str);
    print_idle_time(out, style, scope, devices, indent);
}

void gpu_remark(FILE *out, const struct style *style, const struct scope *scope)
{
    if (scope->profile->gpu_activities->len == 0)
        text_print_wrapped(out, style, "'tare run' records CUDA and OpenCL without any option.");
    gpu_print_overview(out, style, scope, "");
}
