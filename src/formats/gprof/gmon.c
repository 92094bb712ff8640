/* Reads gmon.out as glibc writes it for a 64-bit program: a histogram of sampled addresses, and
 * the counts of arcs. Names come from the program's symbols. */
#include "base/fail.h"
#include "base/units.h"
#include "binary/demangle.h"
#include "binary/dwarf/line_lookup.h"
#include "binary/functions/symtab.h"
#include "formats/formats.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    HEADER_BYTES = 20,
    TAG_HISTOGRAM = 0,
    TAG_ARC = 1,
    ARC_BUCKET_BYTES = 16,
    WIDEST_BIN_BYTES = 1024
};

struct __attribute__((packed)) histogram {
    uint64_t low, high;
    uint32_t bins, rate_hz;
    char dimension[16];
};

struct __attribute__((packed)) gmon_arc {
    uint64_t from, to;
    uint32_t calls;
};

struct reader {
    struct profile_builder *builder;
    struct binary *binary;
    const uint8_t *at, *end;
};

bool gmon_sniff(const char *head, size_t size_bytes)
{
    return size_bytes >= 8 && memcmp(head, "gmon\1\0\0\0", 8) == 0;
}

static bool take(struct reader *reader, void *to, size_t size_bytes, GError **err)
{
    if (size_bytes > (size_t)(reader->end - reader->at))
        return fail(err, "it ends inside a record, so it is cut short");
    memcpy(to, reader->at, size_bytes);
    reader->at += size_bytes;
    return true;
}

static const struct symbol *symbol_at(const struct reader *reader, uint64_t addr)
{
    const struct symbol *symbol = symtab_at(symtab_of(reader->binary), addr);
    return symbol && symbol->owner ? symbol->owner : symbol;
}

static int32_t function_at(const struct reader *reader, uint64_t addr)
{
    const struct symbol *symbol = symbol_at(reader, addr);
    g_autofree char *file = g_path_get_basename(binary_path(reader->binary));
    g_autofree char *name = symbol && symbol->name ? demangle(symbol->name)
                                                   : g_strdup_printf("%s+0x%" PRIx64, file,
                                                                     symbol ? symbol->addr : addr);
    if (!symbol)
        return builder_function(reader->builder, name, binary_path(reader->binary));
    g_autofree char *id = g_strdup_printf("%" PRIx64, symbol->addr);
    int32_t index = builder_function_by_id(reader->builder, name, binary_path(reader->binary), id);
    struct function *function =
        PROFILE_ROW(builder_profile(reader->builder)->functions, function, index);
    if (function->addr == PROFILE_NONE) {
        struct source_position place = source_definition(reader->binary, symbol->addr);
        function->addr = (int64_t)symbol->addr;
        builder_set_location(reader->builder, index, place.file, place.line);
    }
    return index;
}

/* Divides a bin's samples evenly among those of its bytes that belong to a function, since
 * padding never runs. */
static void add_bin(const struct reader *reader, uint64_t start, uint64_t end, int samples,
                    uint32_t rate_hz)
{
    int covered = 0;
    for (uint64_t addr = start; addr < end; addr++)
        covered += symbol_at(reader, addr) != NULL;
    for (uint64_t addr = start, left = (uint64_t)samples; addr < (covered ? end : start + 1);
         addr++) {
        if (covered && !symbol_at(reader, addr))
            continue;
        int32_t node =
            builder_node(reader->builder, PROFILE_NONE, function_at(reader, addr), NULL, 0);
        builder_add_cost(reader->builder,
                         (struct cost){ 0, node, 0,
                                        .value = (double)samples / rate_hz / MAX(covered, 1),
                                        (int64_t)left });
        left = 0;
    }
    const struct symbol *first = symbol_at(reader, start), *last = symbol_at(reader, end - 1);
    if (first && last && first != last)
        builder_note(reader->builder, "shared-bins",
                     "Some samples fell where two functions meet, and are divided between them.");
}

static bool take_histogram(struct reader *reader, GError **err)
{
    enum { ONE = 1 << 16 };
    struct histogram histogram = { 0 };
    if (!take(reader, &histogram, sizeof histogram, err))
        return false;
    uint64_t span = histogram.high - histogram.low;
    if (histogram.rate_hz == 0 || span == 0 || span > (uint64_t)histogram.bins * WIDEST_BIN_BYTES)
        return fail(err, "its histogram is damaged, or comes from a 32-bit program");
    if (!binary_code_size_at(reader->binary, histogram.high - ARC_BUCKET_BYTES))
        return fail(err, "it was not written by %s, whose code ends at another address",
                    binary_path(reader->binary));
    /* glibc rounds its scale factor, so a bin is not exactly the span divided by the number of
     * bins, as gprof assumes. */
    uint64_t scale = (uint64_t)fminf(2.0F * (float)histogram.bins / (float)span * ONE, ONE);
    for (uint64_t bin = 0; bin < histogram.bins; bin++) {
        uint16_t samples = 0;
        if (!take(reader, &samples, sizeof samples, err))
            return false;
        if (samples)
            add_bin(reader, histogram.low + 2 * ((bin * ONE + scale - 1) / scale),
                    histogram.low + 2 * (((bin + 1) * ONE + scale - 1) / scale), samples,
                    histogram.rate_hz);
    }
    return true;
}

/* glibc rounds the caller's address down to a multiple of 16 bytes. If another function starts
 * within those bytes, it cannot be the caller, because it is still calling mcount there. */
static bool take_arc(struct reader *reader, GError **err)
{
    struct gmon_arc arc = { 0 };
    if (!take(reader, &arc, sizeof arc, err))
        return false;
    if (!symbol_at(reader, arc.to))
        return fail(err, "it was not written by %s, which has no function at 0x%" PRIx64,
                    binary_path(reader->binary), arc.to);
    uint64_t from = arc.from + (symbol_at(reader, arc.from + 1) ? 1 : ARC_BUCKET_BYTES - 1);
    int32_t callee = function_at(reader, arc.to);
    builder_add_calls(reader->builder, 0, callee, arc.calls);
    builder_add_arc(reader->builder, 0, function_at(reader, from), callee, arc.calls);
    return true;
}

bool gmon_read(struct reading *reading, GError **err)
{
    if (!reading->options.binary)
        return fail(err, "it has no names; give the program that wrote it with --binary");
    g_autoptr(Binary) binary = binary_open(reading->options.binary, err);
    size_t size_bytes = 0;
    const uint8_t *bytes = binary ? line_reader_whole(reading->input, &size_bytes) : NULL;
    if (!bytes)
        return false;
    struct reader reader = { reading->builder, binary, bytes, bytes + size_bytes };
    builder_only_thread(reading->builder);
    builder_measure(reading->builder, "time", UNIT_SECONDS);
    builder_run(reading->builder)->is_flat = true;
    builder_note(reading->builder, "gprof-scope", GPROF_SCOPE);
    bool is_valid = take(&reader, (char[HEADER_BYTES]){ 0 }, HEADER_BYTES, err);
    if (is_valid && reader.at == reader.end) /* Even an idle program writes a histogram. */
        return fail(err, "it ends after its header, so it is cut short");
    while (is_valid && reader.at < reader.end) {
        uint8_t tag = *reader.at++;
        is_valid = tag == TAG_HISTOGRAM ? take_histogram(&reader, err)
                   : tag == TAG_ARC
                       ? take_arc(&reader, err)
                       : (bool)fail(err, "it has a record of the unknown kind %d", tag);
    }
    return is_valid;
}
