/* java_text: the JVM's ways to write text and types. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Replaces the text with the UTF-8 for some "modified UTF-8". False if they are malformed. */
bool java_text_decode(const uint8_t *bytes, size_t size_bytes, GString *text);

/* What a text is, if taken as a descriptor such as "[I" or "(JLjava/lang/String;)V". */
struct java_descriptor {
    bool is_field, is_method;
    uint8_t argument_slots, value_slots;
};

struct java_descriptor java_text_measure(const char *text);

/* "java.util.Map$Entry" for "java/util/Map$Entry". */
char *java_text_class(const char *name);
/* A field's descriptor or generic signature as in source, such as "java.util.List<int[]>". NULL if
 * it is malformed. */
char *java_text_type(const char *signature);
/* As HotSpot names compiled code, such as "void p.C.f(int, long[])". The descriptor is a method's.
 */
char *java_text_method(const char *name, const char *descriptor);
