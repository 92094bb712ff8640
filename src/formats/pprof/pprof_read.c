/* Reads pprof's format, a protocol buffer. A sample lists locations, a location lists lines
 * (several if code was inlined), and a line refers to a function. All these references are ids,
 * and texts are indexes into a string table. */
#include "base/fail.h"
#include "base/interner.h"
#include "base/units.h"
#include "formats/formats.h"
#include "formats/namesakes.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/protobuf.h"

#include <inttypes.h>
#include <string.h>

struct frame {
    int32_t function;
    uint32_t line;
    const char *file;
};

/* Messages that others refer to by an id, which is their first field. */
struct table {
    struct interner ids;
    GArray *messages;
};

struct reader {
    struct profile_builder *builder;
    GPtrArray *texts;
    struct table mappings, functions;
    struct interner locations;
    /* The frames of all locations, innermost first, and the index in that array at which each
     * location's frames begin. */
    GArray *frames, *first_frames;
    int32_t measures[BUILDER_MAX_MEASURES];
    double scales[BUILDER_MAX_MEASURES];
    guint type_count;
    int sample_counts; /* Which of the values counts samples, or -1. */
    bool has_bad_reference;
};

/* A protocol buffer has no magic number. So the first fields must have pprof's numbers and
 * types, and the start must contain a byte that text would not. */
bool pprof_sniff(const char *head, size_t size_bytes)
{
    struct protobuf_message message = { (const uint8_t *)head, (const uint8_t *)head + size_bytes };
    int count = 0;
    for (struct protobuf_field field; count < 8 && protobuf_next(&message, &field); count++)
        if (field.number >= PPROF_FIELDS ||
            field.has_bytes != (field.number <= PPROF_TEXT || field.number == 11))
            return field.number == 13 && count > 0;
    bool is_binary = false;
    for (size_t i = 0; i < MIN(size_bytes, 64); i++)
        is_binary |= (uint8_t)head[i] < '\t';
    return is_binary && count > 0;
}

static const char *text_at(struct reader *reader, uint64_t index)
{
    reader->has_bad_reference |= index >= reader->texts->len;
    return index < reader->texts->len ? reader->texts->pdata[index] : "";
}

static bool add_row(struct table *table, struct protobuf_message message)
{
    uint64_t numbers[2];
    if (!protobuf_take_numbers(message, numbers, 2))
        return false;
    if (interner_add(&table->ids, numbers[1]) == table->messages->len)
        g_array_append_val(table->messages, message);
    return true;
}

static void look_up(struct reader *reader, const struct table *table, uint64_t id,
                    uint64_t *numbers, size_t count)
{
    uint32_t row = 0;
    bool is_found = interner_find(&table->ids, id, &row);
    reader->has_bad_reference |= !is_found && id != 0;
    protobuf_take_numbers(is_found ? g_array_index(table->messages, struct protobuf_message, row)
                                   : (struct protobuf_message){ 0 },
                          numbers, count);
}

static bool add_type(struct reader *reader, struct protobuf_message message,
                     const char *default_name)
{
    static const struct {
        const char *unit;
        double seconds;
    } times[] = { { "nanoseconds", 1e-9 },
                  { "microseconds", 1e-6 },
                  { "milliseconds", 1e-3 },
                  { "seconds", 1 } };
    uint64_t type[TYPE_FIELDS];
    if (!protobuf_take_numbers(message, type, TYPE_FIELDS) ||
        reader->type_count == BUILDER_MAX_MEASURES)
        return false;
    const char *name = text_at(reader, type[TYPE_NAME]), *unit = text_at(reader, type[TYPE_UNIT]);
    guint index = reader->type_count++;
    reader->scales[index] = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        if (g_str_equal(unit, times[i].unit)) {
            reader->scales[index] = times[i].seconds;
            unit = UNIT_SECONDS;
        }
    }
    if (g_str_equal(name, "samples"))
        reader->sample_counts = (int)index;
    reader->measures[index] =
        builder_measure(reader->builder, name, g_str_equal(unit, "count") ? name : unit);
    if (*name && g_str_equal(name, default_name))
        builder_set_default_measure(reader->builder, reader->measures[index]);
    return true;
}

static bool add_location(struct reader *reader, struct protobuf_message message)
{
    uint64_t location[LOCATION_FIELDS], mapping[MAPPING_FIELDS], line[LINE_FIELDS],
        function[FUNCTION_FIELDS];
    if (!protobuf_take_numbers(message, location, LOCATION_FIELDS) ||
        interner_add(&reader->locations, location[LOCATION_ID]) + 1 != reader->first_frames->len)
        return false;
    look_up(reader, &reader->mappings, location[LOCATION_MAPPING], mapping, MAPPING_FIELDS);
    const char *module = text_at(reader, mapping[MAPPING_FILE]);
    guint first = reader->frames->len;
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        if (!protobuf_take_numbers(field.bytes, line, LINE_FIELDS))
            return false;
        look_up(reader, &reader->functions, line[LINE_FUNCTION], function, FUNCTION_FIELDS);
        const char *name = text_at(reader, function[FUNCTION_NAME]);
        name = *name ? name : text_at(reader, function[FUNCTION_SYMBOL]);
        const char *file = text_at(reader, function[FUNCTION_FILE]);
        g_autofree char *id = g_strdup_printf("%s:%" PRIu64, file, function[FUNCTION_LINE]);
        struct frame frame = { builder_function_by_id(reader->builder, *name ? name : "[unknown]",
                                                      module, id),
                               (uint32_t)line[LINE_NUMBER], file };
        builder_set_location(reader->builder, frame.function, frame.file,
                             (uint32_t)function[FUNCTION_LINE]);
        g_array_append_val(reader->frames, frame);
    }
    if (reader->frames->len == first) {
        g_autofree char *name = g_strdup_printf("0x%" PRIx64, location[LOCATION_ADDR]);
        profile_add(reader->frames,
                    &(struct frame){ .function = builder_function(reader->builder, name, module) });
    }
    g_array_append_val(reader->first_frames, reader->frames->len);
    return true;
}

static int32_t node_of(struct reader *reader, const GArray *ids)
{
    int32_t node = PROFILE_NONE;
    for (guint i = ids->len, depth = 0; i-- > 0;) {
        uint32_t location = 0;
        if (!interner_find(&reader->locations, g_array_index(ids, uint64_t, i), &location)) {
            reader->has_bad_reference = true;
            continue;
        }
        const guint *first = &g_array_index(reader->first_frames, guint, location);
        if ((depth += first[1] - first[0]) > BUILDER_MAX_DEPTH)
            return PROFILE_NONE;
        for (guint j = first[1]; j-- > first[0];) {
            const struct frame *frame = PROFILE_ROW(reader->frames, frame, j);
            node = builder_node(reader->builder, node, frame->function, frame->file, frame->line);
        }
    }
    return node != PROFILE_NONE
               ? node
               : builder_node(reader->builder, node,
                              builder_function(reader->builder, "[unknown]", NULL), NULL, 0);
}

static bool add_sample(struct reader *reader, struct protobuf_message message, GError **err)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(int64_t));
    bool is_valid = true;
    for (struct protobuf_field field; is_valid && protobuf_next(&message, &field);)
        if (field.number <= SAMPLE_VALUES)
            is_valid = protobuf_take_repeated(&field, field.number == SAMPLE_VALUES ? values : ids);
    if (!is_valid || message.at != message.end || values->len != reader->type_count)
        return fail(err, "a sample is damaged, or lacks a value for one of the types");
    int32_t node = node_of(reader, ids);
    if (node == PROFILE_NONE)
        return fail(err, "a stack is deeper than %d frames", BUILDER_MAX_DEPTH);
    int64_t samples =
        reader->sample_counts < 0 ? 0 : g_array_index(values, int64_t, reader->sample_counts);
    for (guint i = 0; i < values->len; i++) {
        int64_t value = g_array_index(values, int64_t, i);
        if (value < 0)
            return fail(err, "a value is negative, as in a difference of two profiles");
        if (value > 0)
            builder_add_cost(reader->builder,
                             (struct cost){ 0, node, reader->measures[i],
                                            .value = (double)value * reader->scales[i], samples });
    }
    return true;
}

/* Fields may come in any order, so there are three passes: strings, mappings and functions; then
 * types and locations; then samples. */
static bool read_passes(struct reader *reader, struct protobuf_message whole, GError **err)
{
    uint64_t numbers[PPROF_FIELDS];
    if (!protobuf_take_numbers(whole, numbers, PPROF_FIELDS))
        return fail(err, "it is cut short or damaged");
    bool is_valid = true;
    struct protobuf_field field;
    for (struct protobuf_message rest = whole; is_valid && protobuf_next(&rest, &field);) {
        if (field.number == PPROF_TEXT)
            g_ptr_array_add(reader->texts, g_strndup((const char *)field.bytes.at,
                                                     (size_t)(field.bytes.end - field.bytes.at)));
        else if (field.number == PPROF_MAPPING || field.number == PPROF_FUNCTION)
            is_valid =
                add_row(field.number == PPROF_MAPPING ? &reader->mappings : &reader->functions,
                        field.bytes);
    }
    for (struct protobuf_message rest = whole; is_valid && protobuf_next(&rest, &field);) {
        if (field.number == PPROF_TYPE)
            is_valid = add_type(reader, field.bytes, text_at(reader, numbers[PPROF_DEFAULT_TYPE]));
        else if (field.number == PPROF_LOCATION)
            is_valid = add_location(reader, field.bytes);
    }
    if (!is_valid)
        return fail(err, "a sample type, mapping, function or location is damaged, or there are "
                         "too many sample types");
    for (struct protobuf_message rest = whole;
         !builder_is_full(reader->builder) && protobuf_next(&rest, &field);)
        if (field.number == PPROF_SAMPLE && !add_sample(reader, field.bytes, err))
            return false;
    if (numbers[PPROF_DURATION_NS])
        builder_run(reader->builder)->wall_s = (double)numbers[PPROF_DURATION_NS] / 1e9;
    return (reader->texts->len && reader->type_count && !reader->has_bad_reference) ||
           fail(err,
                "it lacks types, texts or rows that it refers to, so it is cut short or damaged");
}

/* Some writers, tare among them, repeat a function for each other file that it has lines in. Such a
 * row has no start line. */
static enum definition test_definition(const struct function *function)
{
    return function->line ? DEFINITION_CERTAIN : namesakes_test_by_header(function);
}

bool pprof_read(struct reading *reading, GError **err)
{
    size_t size_bytes = 0;
    const uint8_t *bytes = line_reader_whole(reading->input, &size_bytes);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct protobuf_message));
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct protobuf_message));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    g_autoptr(GArray) first_frames = g_array_set_size(g_array_new(false, true, sizeof(guint)), 1);
    struct reader reader = { reading->builder,         texts,
                             { .messages = mappings }, { .messages = functions },
                             .frames = frames,         first_frames,
                             .sample_counts = -1 };
    builder_only_thread(reading->builder);
    bool is_read =
        bytes && read_passes(&reader, (struct protobuf_message){ bytes, bytes + size_bytes }, err);
    namesakes_join(builder_profile(reading->builder), test_definition);
    interner_clear(&reader.mappings.ids);
    interner_clear(&reader.functions.ids);
    interner_clear(&reader.locations);
    return is_read;
}
