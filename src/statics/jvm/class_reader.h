/* class_reader: parses the bytes of a JVM class file, as chapter 4 of the JVM specification defines
 * it. Any version is accepted, as long as its constants are of known kinds. */
#pragma once

#include "statics/jvm/class_file.h"

/* Whether the bytes start like a class file. It needs the first eight. */
bool class_file_sniff(const uint8_t *bytes, size_t size_bytes);
/* The result does not point into `bytes`. An error says what is wrong, and the caller adds the
 * file's name. */
struct class_file *class_file_read(const uint8_t *bytes, size_t size_bytes, GError **err);
