/* protobuf: the wire format, as far as pprof uses it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct message {
    const uint8_t *at, *end;
};

struct field {
    uint64_t number, value;
    bool has_bytes;
    struct message bytes;
};

/* False at the message's end, or where it is damaged, in which case it has not reached its end. */
bool protobuf_next(struct message *message, struct field *field);
/* Puts each whole-number field below count at its number, with 0 for those that are absent. */
bool protobuf_take_numbers(struct message message, uint64_t *numbers, size_t count);
/* Appends a repeated field's uint64_t values, packed or not. */
bool protobuf_take_repeated(const struct field *field, GArray *values);

void protobuf_put_varint(GString *out, uint64_t value);
void protobuf_put_number(GString *out, int number, uint64_t value); /* Unless it is 0. */
void protobuf_put_bytes(GString *out, int number, const char *bytes, size_t size_bytes);
void protobuf_put_message(GString *out, int number, GString *message); /* And empties that. */
