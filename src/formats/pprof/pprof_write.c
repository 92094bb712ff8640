/* Writes pprof's format: a gzipped protocol buffer with one sample for each cost. */
#include "analysis/overview.h"
#include "base/fail.h"
#include "base/interner.h"
#include "base/varint.h"
#include "formats/export_common.h"
#include "formats/namesakes.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/protobuf.h"
#include "formats/qualified_names.h"

#include <libdeflate.h>
#include <string.h>

struct writer {
    const struct scope *scope;
    GString *out, *message, *inner;
    GHashTable *texts; /* Maps a text to its index in the string table, plus 1. */
    struct interner files, functions, locations;
    uint64_t *node_locations;
    const GPtrArray *names;
    const bool *has_namesake; /* For each function. */
};

static uint64_t text_index(struct writer *writer, const char *text)
{
    text = text ? text : "";
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(writer->texts, text));
    if (index == 0) {
        index = g_hash_table_size(writer->texts) + 1;
        g_hash_table_insert(writer->texts, (void *)text, GUINT_TO_POINTER(index));
        protobuf_put_bytes(writer->out, PPROF_TEXT, text, strlen(text));
    }
    return index - 1;
}

static void put_type(struct writer *writer, const char *name, const char *unit)
{
    protobuf_put_number(writer->message, TYPE_NAME, text_index(writer, name));
    protobuf_put_number(writer->message, TYPE_UNIT, text_index(writer, unit));
    protobuf_put_message(writer->out, PPROF_TYPE, writer->message);
}

/* pprof takes the first mapping for the main program, so the system's libraries are written
 * last. */
static void put_mappings(struct writer *writer, bool of_system)
{
    const GArray *modules = writer->scope->profile->modules;
    for (guint i = 0; i < modules->len; i++) {
        const struct module *module = PROFILE_ROW(modules, module, i);
        if (module->is_system != of_system)
            continue;
        protobuf_put_number(writer->message, MAPPING_ID, i + 1);
        protobuf_put_number(writer->message, MAPPING_FILE, text_index(writer, module->path));
        protobuf_put_number(writer->message, MAPPING_BUILD_ID,
                            text_index(writer, module->build_id));
        protobuf_put_number(writer->message, MAPPING_HAS_FUNCTIONS, true);
        protobuf_put_message(writer->out, PPROF_MAPPING, writer->message);
    }
}

/* In pprof a line's file is its function's, so a function gets one row for each file that it has
 * lines in. Only the row for its own file has a start line, by which a reader joins them again. */
static uint64_t function_id(struct writer *writer, const struct node *node)
{
    const struct function *function =
        PROFILE_ROW(writer->scope->profile->functions, function, node->function);
    const char *file = node->file ? node->file : function->file;
    int32_t known = (int32_t)writer->functions.count;
    int32_t id = interner_row_of_pair(&writer->functions, (uint32_t)node->function,
                                      (uint32_t)interner_row(&writer->files, (uintptr_t)file));
    if (id == known) {
        protobuf_put_number(writer->message, FUNCTION_ID, (uint64_t)id + 1);
        protobuf_put_number(writer->message, FUNCTION_NAME,
                            text_index(writer, writer->names->pdata[node->function]));
        protobuf_put_number(writer->message, FUNCTION_FILE, text_index(writer, file));
        protobuf_put_number(writer->message, FUNCTION_LINE,
                            file == function->file ? function->line : 0);
        protobuf_put_message(writer->out, PPROF_FUNCTION, writer->message);
    }
    return (uint64_t)id + 1;
}

static uint64_t location_id(struct writer *writer, int32_t index)
{
    const struct profile *profile = writer->scope->profile;
    if (writer->node_locations[index])
        return writer->node_locations[index];
    struct node copy = *PROFILE_ROW(profile->nodes, node, index), *node = &copy;
    /* A reader could not tell which of two namesakes has a line in a third file. */
    if (writer->has_namesake[node->function] &&
        node->file != location_of_function(profile, node->function).file)
        copy = (struct node){ .function = node->function };
    uint64_t function = function_id(writer, node);
    int32_t known = (int32_t)writer->locations.count;
    int32_t id = interner_row_of_pair(&writer->locations, (uint32_t)function, node->line);
    if (id == known) {
        int32_t module = PROFILE_ROW(profile->functions, function, node->function)->module;
        protobuf_put_number(writer->message, LOCATION_ID, (uint64_t)id + 1);
        protobuf_put_number(writer->message, LOCATION_MAPPING, (uint64_t)module + 1);
        protobuf_put_number(writer->inner, LINE_FUNCTION, function);
        protobuf_put_number(writer->inner, LINE_NUMBER, node->line);
        protobuf_put_message(writer->message, LOCATION_LINE, writer->inner);
        protobuf_put_message(writer->out, PPROF_LOCATION, writer->message);
    }
    return writer->node_locations[index] = (uint64_t)id + 1;
}

static void put_sample(struct writer *writer, const struct spending *spending, GString *stack)
{
    const struct scope *scope = writer->scope;
    const struct profile *profile = scope->profile;
    for (int32_t at = spending->cost->node; at != PROFILE_NONE;) {
        varint_append(stack, location_id(writer, scope->owners[at]));
        at = PROFILE_ROW(profile->nodes, node, scope->owners[at])->parent;
    }
    protobuf_put_message(writer->message, SAMPLE_LOCATIONS, stack);
    if (scope->samples && !g_str_equal(scope->selection.metric, "samples"))
        varint_append(writer->inner, (uint64_t)spending->samples);
    double value = spending->value * (export_is_time(scope) ? 1e9 : 1);
    varint_append(writer->inner, (uint64_t)llround(fmin(value, 9e18)));
    protobuf_put_message(writer->message, SAMPLE_VALUES, writer->inner);

    const char *thread = PROFILE_ROW(profile->threads, thread, spending->cost->thread)->name;
    if (thread) {
        protobuf_put_number(writer->inner, LABEL_KEY, text_index(writer, "thread"));
        protobuf_put_number(writer->inner, LABEL_TEXT, text_index(writer, thread));
        protobuf_put_message(writer->message, SAMPLE_LABEL, writer->inner);
    }
    protobuf_put_message(writer->out, PPROF_SAMPLE, writer->message);
}

static bool write_gzipped(FILE *out, const GString *bytes, GError **err)
{
    enum { LEVEL = 6 };
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    if (!compressor)
        return fail(err, "there is no memory to compress it");
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes->len);
    g_autofree char *packed = g_malloc(room);
    fwrite(packed, 1, libdeflate_gzip_compress(compressor, bytes->str, bytes->len, packed, room),
           out);
    libdeflate_free_compressor(compressor);
    return true;
}

bool pprof_write(FILE *out, const struct scope *scope, GError **err)
{
    g_autoptr(GString) bytes = g_string_new(NULL), message = g_string_new(NULL);
    g_autoptr(GString) inner = g_string_new(NULL), stack = g_string_new(NULL);
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree uint64_t *node_locations = g_new0(uint64_t, scope->profile->nodes->len);
    g_autoptr(GPtrArray) names = qualified_names(scope, true);
    g_autofree bool *has_namesake = namesakes_find(scope->profile);
    struct writer writer = { scope, bytes,       message,
                             inner, texts,       .node_locations = node_locations,
                             names, has_namesake };
    const char *metric = scope->selection.metric;
    text_index(&writer, "");
    if (scope->samples && !g_str_equal(metric, "samples"))
        put_type(&writer, "samples", "count");
    put_type(&writer, metric,
             export_is_time(scope)                      ? "nanoseconds"
             : g_str_equal(scope->metric->unit, metric) ? "count"
                                                        : scope->metric->unit);
    protobuf_put_number(bytes, PPROF_DEFAULT_TYPE, text_index(&writer, metric));
    protobuf_put_number(bytes, PPROF_DURATION_NS,
                        (uint64_t)fmin(fmax(overview_of(scope->profile).wall_s, 0) * 1e9, 9e18));
    put_mappings(&writer, false);
    put_mappings(&writer, true);
    for (struct spending s = scope_spending(scope, metric); spending_next(&s);)
        put_sample(&writer, &s, stack);
    interner_clear(&writer.files);
    interner_clear(&writer.functions);
    interner_clear(&writer.locations);
    return write_gzipped(out, bytes, err);
}
