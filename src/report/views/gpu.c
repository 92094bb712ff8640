#include "report/views/gpu.h"

#include "analysis/events/gpu.h"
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
}

void gpu_remark(FILE *out, const struct style *style, const struct scope *scope)
{
    if (scope->profile->gpu_activities->len == 0)
        text_print_wrapped(out, style, "'tare run' records CUDA and OpenCL without any option.");
    gpu_print_overview(out, style, scope, "");
}
