/* java_text: converts the JVM's encodings of text and types. The caller frees each string that is
 * returned. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Decodes the JVM's "modified UTF-8" into `text`, replacing its contents. Returns false if the
 * bytes are malformed. */
bool java_text_decode(const uint8_t *bytes, size_t size_bytes, GString *text);

/* What a text means as a descriptor, such as "[I" or "(JLjava/lang/String;)V". If it is malformed,
 * it is neither a field's nor a method's. */
struct java_descriptor {
    bool is_field, is_method;
    uint8_t argument_slots, value_slots;
};

struct java_descriptor java_text_measure(const char *text);

/* Turns "java/util/Map$Entry" into "java.util.Map$Entry". */
char *java_text_class(const char *name);
/* Writes a field's descriptor or generic signature as in source code, such as
 * "java.util.List<int[]>". Returns NULL if it is malformed. */
char *java_text_type(const char *signature);
/* Returns the name that HotSpot gives to a method's compiled code, such as "void p.C.f(int,
 * long[])". */
char *java_text_method(const char *name, const char *descriptor);
