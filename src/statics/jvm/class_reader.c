#include "statics/jvm/class_reader.h"

#include "base/fail.h"
#include "statics/jvm/class_pool.h"

#include <string.h>

enum {
    FIRST_MAJOR_VERSION = 45,
    NEWEST_KNOWN_MAJOR_VERSION = 69,
    MAJOR_VERSION_OF_JAVA_0 = 44,
};

struct reader {
    struct class_input in;
    const struct class_pool *pool;
    struct class_file *class;
};

/* What a list of attributes belongs to. The JVM ignores one that is out of its place. */
enum place { PLACE_CLASS, PLACE_FIELD, PLACE_METHOD, PLACE_CODE };

static void read_attributes(struct reader *reader, enum place place, struct class_member *member);

static uint16_t u2(struct reader *reader)
{
    return class_input_number(&reader->in, 2);
}

static const char *read_name(struct reader *reader)
{
    return class_pool_name(reader->pool, &reader->in, u2(reader));
}

static const char *read_signature(struct reader *reader)
{
    const char *text = class_pool_text(reader->pool, &reader->in, u2(reader));
    return strnlen(text, CLASS_MAX_NAME_BYTES) < CLASS_MAX_NAME_BYTES ? text : NULL;
}

static void append(GArray **array, const void *element, size_t size_bytes)
{
    if (!*array)
        *array = g_array_new(false, false, size_bytes);
    g_array_append_vals(*array, element, 1);
}

static int compare_lines(const void *first, const void *second)
{
    const struct class_line *a = first, *b = second;
    return a->pc - b->pc;
}

static void read_lines(struct reader *reader, struct class_member *method)
{
    for (unsigned left = u2(reader); left && !reader->in.fault; left--) {
        struct class_line line = { .pc = u2(reader) };
        line.line = u2(reader);
        append(&method->lines, &line, sizeof line);
    }
}

static void read_code(struct reader *reader, struct class_member *method)
{
    class_input_take(&reader->in, 4); /* The sizes of its stack and its locals. */
    uint32_t size_bytes = class_input_number(&reader->in, 4);
    if (size_bytes == 0 || size_bytes > UINT16_MAX || method->code)
        class_input_refuse(&reader->in, "a method's code is empty, too long or there twice");
    const char *code = (const char *)class_input_take(&reader->in, size_bytes);
    if (!code)
        return;
    method->code = (uint8_t *)g_string_chunk_insert_len(reader->class->storage, code, size_bytes);
    method->code_size_bytes = size_bytes;
    for (unsigned left = u2(reader); left && !reader->in.fault; left--) {
        struct class_handler handler = { .start_pc = u2(reader) };
        handler.end_pc = u2(reader);
        handler.handler_pc = u2(reader);
        handler.catches_all = u2(reader) == 0;
        append(&method->handlers, &handler, sizeof handler);
    }
    read_attributes(reader, PLACE_CODE, method);
    if (method->lines)
        g_array_sort(method->lines, compare_lines);
}

static void read_attribute(struct reader *reader, const char *name, enum place place,
                           struct class_member *member)
{
    if (place != PLACE_CODE && g_str_equal(name, "Synthetic"))
        *(member ? &member->flags : &reader->class->flags) |= ACCESS_SYNTHETIC;
    else if (place == PLACE_CLASS && g_str_equal(name, "SourceFile"))
        reader->class->source = read_name(reader);
    else if (place == PLACE_FIELD && g_str_equal(name, "ConstantValue"))
        member->has_constant = true;
    else if (place == PLACE_FIELD && g_str_equal(name, "Signature"))
        member->signature = read_signature(reader);
    else if (place == PLACE_METHOD && g_str_equal(name, "Code"))
        read_code(reader, member);
    else if (place == PLACE_CODE && g_str_equal(name, "LineNumberTable"))
        read_lines(reader, member);
}

static void read_attributes(struct reader *reader, enum place place, struct class_member *member)
{
    for (unsigned left = u2(reader); left; left--) {
        const char *name = class_pool_text(reader->pool, &reader->in, u2(reader));
        uint32_t size_bytes = class_input_number(&reader->in, 4);
        const uint8_t *bytes = class_input_take(&reader->in, size_bytes);
        if (!bytes)
            return;
        struct reader inside = { { bytes, bytes + size_bytes, NULL }, reader->pool, reader->class };
        read_attribute(&inside, name, place, member);
        reader->in.fault = inside.in.fault;
    }
}

static struct class_member *read_members(struct reader *reader, enum place place, uint16_t *count)
{
    *count = u2(reader);
    struct class_member *members = g_new0(struct class_member, *count);
    for (struct class_member *m = members; m - members < *count && !reader->in.fault; m++) {
        m->flags = u2(reader);
        m->name = read_name(reader);
        struct class_constant type = { .kind = place == PLACE_FIELD ? CONSTANT_FIELD
                                                                    : CONSTANT_METHOD };
        class_pool_describe(reader->pool, &reader->in, u2(reader), &type);
        m->descriptor = type.descriptor;
        m->argument_slots = type.argument_slots;
        read_attributes(reader, place, m);
    }
    return members;
}

static void read_class(struct reader *reader)
{
    struct class_file *class = reader->class;
    class->flags = u2(reader);
    class->name = class_pool_class(reader->pool, &reader->in, u2(reader));
    uint16_t super = u2(reader);
    class->super = super ? class_pool_class(reader->pool, &reader->in, super) : NULL;
    class->interface_count = u2(reader);
    class->interfaces = g_new0(const char *, class->interface_count);
    for (unsigned i = 0; i < class->interface_count && !reader->in.fault; i++)
        class->interfaces[i] = class_pool_class(reader->pool, &reader->in, u2(reader));
    class->fields = read_members(reader, PLACE_FIELD, &class->field_count);
    class->methods = read_members(reader, PLACE_METHOD, &class->method_count);
    read_attributes(reader, PLACE_CLASS, NULL);
    if (reader->in.at != reader->in.end)
        class_input_refuse(&reader->in, "it has bytes after its end");
}

bool class_file_sniff(const uint8_t *bytes, size_t size_bytes)
{
    /* A universal Mach-O file has the same magic number. It goes on with a small count of
     * processors, where a class file has its version. */
    return size_bytes >= 8 && memcmp(bytes, "\xca\xfe\xba\xbe", 4) == 0 &&
           (bytes[6] << 8 | bytes[7]) >= FIRST_MAJOR_VERSION;
}

struct class_file *class_file_read(const uint8_t *bytes, size_t size_bytes, GError **err)
{
    if (!class_file_sniff(bytes, size_bytes))
        return fail(err, "it does not begin as a class file does");
    g_autoptr(ClassFile) class = g_new0(struct class_file, 1);
    g_auto(ClassPool) pool = { 0 };
    struct reader reader = { { bytes + 6, bytes + size_bytes, NULL }, &pool, class };
    class->storage = g_string_chunk_new(size_bytes / 4);
    class->major_version = u2(&reader);
    class_pool_read(&pool, &reader.in, class);
    read_class(&reader);
    if (reader.in.fault && class->major_version > NEWEST_KNOWN_MAJOR_VERSION)
        return fail(err, "%s; it is for Java %d, and tare knows class files up to Java %d",
                    reader.in.fault, class->major_version - MAJOR_VERSION_OF_JAVA_0,
                    NEWEST_KNOWN_MAJOR_VERSION - MAJOR_VERSION_OF_JAVA_0);
    return reader.in.fault ? fail(err, "%s", reader.in.fault) : g_steal_pointer(&class);
}
