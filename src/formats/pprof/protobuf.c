#include "formats/pprof/protobuf.h"

#include "base/varint.h"

#include <string.h>

enum { WIRE_VARINT, WIRE_64_BITS, WIRE_BYTES, WIRE_32_BITS = 5, WIRE_BITS = 3 };

bool protobuf_next(struct protobuf_message *message, struct protobuf_field *field)
{
    struct protobuf_message rest = *message;
    uint64_t key = 0;
    if (!varint_take(&rest.at, rest.end, &key) || key >> WIRE_BITS == 0)
        return false;
    uint64_t wire = key % (1 << WIRE_BITS);
    *field = (struct protobuf_field){ key >> WIRE_BITS, .has_bytes = wire == WIRE_BYTES };
    if (wire == WIRE_VARINT || wire == WIRE_BYTES ? !varint_take(&rest.at, rest.end, &field->value)
                                                  : wire != WIRE_64_BITS && wire != WIRE_32_BITS)
        return false;
    uint64_t size_bytes = wire == WIRE_BYTES     ? field->value
                          : wire == WIRE_64_BITS ? 8
                          : wire == WIRE_32_BITS ? 4
                                                 : 0;
    if (size_bytes > (uint64_t)(rest.end - rest.at))
        return false;
    field->bytes = (struct protobuf_message){ rest.at, rest.at + size_bytes };
    message->at = field->bytes.end;
    return true;
}

bool protobuf_take_numbers(struct protobuf_message message, uint64_t *numbers, size_t count)
{
    memset(numbers, 0, count * sizeof *numbers);
    for (struct protobuf_field field; protobuf_next(&message, &field);)
        if (field.number < count && !field.has_bytes)
            numbers[field.number] = field.value;
    return message.at == message.end;
}

bool protobuf_take_repeated(const struct protobuf_field *field, GArray *values)
{
    if (!field->has_bytes)
        g_array_append_val(values, field->value);
    for (struct protobuf_message rest = field->bytes; field->has_bytes && rest.at < rest.end;) {
        uint64_t value = 0;
        if (!varint_take(&rest.at, rest.end, &value))
            return false;
        g_array_append_val(values, value);
    }
    return true;
}

void protobuf_put_number(GString *out, int number, uint64_t value)
{
    if (value == 0)
        return;
    varint_append(out, (uint64_t)number << WIRE_BITS | WIRE_VARINT);
    varint_append(out, value);
}

void protobuf_put_bytes(GString *out, int number, const char *bytes, size_t size_bytes)
{
    varint_append(out, (uint64_t)number << WIRE_BITS | WIRE_BYTES);
    varint_append(out, size_bytes);
    g_string_append_len(out, bytes, (gssize)size_bytes);
}

void protobuf_put_message(GString *out, int number, GString *message)
{
    protobuf_put_bytes(out, number, message->str, message->len);
    g_string_truncate(message, 0);
}
