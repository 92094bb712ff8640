#include "statics/jvm/class_pool.h"

#include "statics/jvm/java_text.h"

enum tag {
    TAG_UTF8 = 1,
    TAG_INTEGER = 3,
    TAG_FLOAT,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_CLASS,
    TAG_STRING,
    TAG_FIELD,
    TAG_METHOD,
    TAG_INTERFACE_METHOD,
    TAG_NAME_AND_TYPE,
    TAG_METHOD_HANDLE = 15,
    TAG_METHOD_TYPE,
    TAG_DYNAMIC,
    TAG_INVOKE_DYNAMIC,
    TAG_MODULE,
    TAG_PACKAGE,
    TAG_COUNT,
};

/* After its tag, an entry holds one or two numbers of these sizes. For a text, the number is its
 * length, and the bytes follow. */
static const struct layout {
    uint8_t first_bytes, second_bytes;
    enum constant_kind kind;
} layouts[TAG_COUNT] = {
    [TAG_UTF8] = { .first_bytes = 2, .kind = CONSTANT_OTHER },
    [TAG_INTEGER] = { .first_bytes = 4, .kind = CONSTANT_VALUE },
    [TAG_FLOAT] = { .first_bytes = 4, .kind = CONSTANT_VALUE },
    [TAG_LONG] = { .first_bytes = 4, .second_bytes = 4, .kind = CONSTANT_VALUE },
    [TAG_DOUBLE] = { .first_bytes = 4, .second_bytes = 4, .kind = CONSTANT_VALUE },
    [TAG_CLASS] = { .first_bytes = 2, .kind = CONSTANT_CLASS },
    [TAG_STRING] = { .first_bytes = 2, .kind = CONSTANT_VALUE },
    [TAG_FIELD] = { .first_bytes = 2, .second_bytes = 2, .kind = CONSTANT_FIELD },
    [TAG_METHOD] = { .first_bytes = 2, .second_bytes = 2, .kind = CONSTANT_METHOD },
    [TAG_INTERFACE_METHOD] = { .first_bytes = 2, .second_bytes = 2, .kind = CONSTANT_METHOD },
    [TAG_NAME_AND_TYPE] = { .first_bytes = 2, .second_bytes = 2, .kind = CONSTANT_OTHER },
    [TAG_METHOD_HANDLE] = { .first_bytes = 1, .second_bytes = 2, .kind = CONSTANT_OTHER },
    [TAG_METHOD_TYPE] = { .first_bytes = 2, .kind = CONSTANT_OTHER },
    [TAG_DYNAMIC] = { .first_bytes = 2, .second_bytes = 2, .kind = CONSTANT_OTHER },
    [TAG_INVOKE_DYNAMIC] = { .first_bytes = 2, .second_bytes = 2, .kind = CONSTANT_CALL_SITE },
    [TAG_MODULE] = { .first_bytes = 2, .kind = CONSTANT_OTHER },
    [TAG_PACKAGE] = { .first_bytes = 2, .kind = CONSTANT_OTHER },
};

struct pool_entry {
    uint8_t tag;
    uint16_t first, second;
    /* What the text means as a descriptor. It is worked out once, since many entries may share it.
     */
    struct java_descriptor shape;
    const char *text;
};

void class_input_refuse(struct class_input *in, const char *fault)
{
    if (!in->fault)
        in->fault = fault;
}

const uint8_t *class_input_take(struct class_input *in, size_t size_bytes)
{
    if (size_bytes > (size_t)(in->end - in->at))
        class_input_refuse(in, "it is cut short");
    if (in->fault)
        return NULL;
    in->at += size_bytes;
    return in->at - size_bytes;
}

uint32_t class_input_number(struct class_input *in, size_t size_bytes)
{
    const uint8_t *bytes = class_input_take(in, size_bytes);
    uint32_t number = 0;
    for (size_t i = 0; bytes && i < size_bytes; i++)
        number = number << 8 | bytes[i];
    return number;
}

static const struct pool_entry *entry_at(const struct class_pool *pool, struct class_input *in,
                                         unsigned index, enum tag tag)
{
    static const struct pool_entry nothing = { .text = "" };
    if (!in->fault && index < pool->count && pool->entries[index].tag == tag)
        return &pool->entries[index];
    class_input_refuse(in, "it refers to a constant that is missing or of the wrong kind");
    return &nothing;
}

const char *class_pool_text(const struct class_pool *pool, struct class_input *in, unsigned index)
{
    return entry_at(pool, in, index, TAG_UTF8)->text;
}

const char *class_pool_name(const struct class_pool *pool, struct class_input *in, unsigned index)
{
    const struct pool_entry *entry = entry_at(pool, in, index, TAG_UTF8);
    G_STATIC_ASSERT(CLASS_MAX_NAME_BYTES == 4096);
    if (entry->first > CLASS_MAX_NAME_BYTES)
        class_input_refuse(in, "it has a name that is longer than the limit of 4096 bytes");
    return entry->text;
}

const char *class_pool_class(const struct class_pool *pool, struct class_input *in, unsigned index)
{
    return class_pool_name(pool, in, entry_at(pool, in, index, TAG_CLASS)->first);
}

void class_pool_describe(const struct class_pool *pool, struct class_input *in, unsigned index,
                         struct class_constant *constant)
{
    bool is_field = constant->kind == CONSTANT_FIELD;
    struct java_descriptor shape = entry_at(pool, in, index, TAG_UTF8)->shape;
    if (!(is_field ? shape.is_field : shape.is_method))
        class_input_refuse(in, "the type of a field or method is malformed");
    constant->descriptor = (is_field ? class_pool_name : class_pool_text)(pool, in, index);
    constant->argument_slots = shape.argument_slots;
    constant->value_slots = shape.value_slots;
}

static void read_text(struct pool_entry *entry, struct class_input *in, GStringChunk *storage,
                      GString *buffer)
{
    const uint8_t *bytes = class_input_take(in, entry->first);
    if (!bytes || !java_text_decode(bytes, entry->first, buffer)) {
        class_input_refuse(in, "it has text that is not modified UTF-8");
        return;
    }
    entry->text = g_string_chunk_insert_len(storage, buffer->str, (gssize)buffer->len);
    entry->shape = java_text_measure(entry->text);
}

static void read_entries(struct class_pool *pool, struct class_input *in, GStringChunk *storage)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (unsigned i = 1; i < pool->count && !in->fault; i++) {
        struct pool_entry *entry = &pool->entries[i];
        entry->tag = class_input_number(in, 1);
        if (entry->tag >= TAG_COUNT || !layouts[entry->tag].first_bytes) {
            class_input_refuse(in, "it has a constant of an unknown kind");
            return;
        }
        entry->first = class_input_number(in, layouts[entry->tag].first_bytes);
        entry->second = class_input_number(in, layouts[entry->tag].second_bytes);
        if (entry->tag == TAG_UTF8)
            read_text(entry, in, storage, buffer);
        i += entry->tag == TAG_LONG || entry->tag == TAG_DOUBLE; /* These take up two indices. */
    }
}

static void resolve(const struct class_pool *pool, struct class_input *in, unsigned index,
                    struct class_constant *constants)
{
    const struct pool_entry *entry = &pool->entries[index];
    struct class_constant *constant = &constants[index];
    constant->kind = layouts[entry->tag].kind;
    if (entry->tag == TAG_METHOD_HANDLE && entry->second < pool->count)
        constants[entry->second].has_handle = true;
    if (constant->kind == CONSTANT_CLASS)
        constant->owner = class_pool_class(pool, in, index);
    if (constant->kind < CONSTANT_FIELD)
        return;
    if (constant->kind != CONSTANT_CALL_SITE)
        constant->owner = class_pool_class(pool, in, entry->first);
    const struct pool_entry *pair = entry_at(pool, in, entry->second, TAG_NAME_AND_TYPE);
    constant->name = class_pool_name(pool, in, pair->first);
    class_pool_describe(pool, in, pair->second, constant);
}

void class_pool_read(struct class_pool *pool, struct class_input *in, struct class_file *class)
{
    pool->count = class->constant_count = class_input_number(in, 2);
    pool->entries = g_new0(struct pool_entry, pool->count);
    class->constants = g_new0(struct class_constant, pool->count);
    read_entries(pool, in, class->storage);
    for (unsigned i = 1; i < pool->count && !in->fault; i++)
        resolve(pool, in, i, class->constants);
}

void class_pool_clear(struct class_pool *pool)
{
    g_free(pool->entries);
}
