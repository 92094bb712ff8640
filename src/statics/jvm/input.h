/* input: finds the classes in a class file, an archive or a folder, including those in nested
 * archives. */
#pragma once

#include "statics/audit.h"
#include "statics/jvm/program.h"

enum {
    JVM_MAX_CLASS_MIB = 64,
    JVM_MAX_UNPACKED_MIB = 1024, /* All classes and inner archives together. */
    JVM_MAX_FILES = 1000000,     /* Files of any kind, in all archives and folders together. */
    JVM_MAX_ARCHIVE_DEPTH = 4,
    JVM_MAX_FOLDER_DEPTH = 100,
};

/* Whether the bytes of a file look like a class file or an archive of them. */
bool jvm_input_sniff(const uint8_t *bytes, size_t size_bytes);
/* Adds the classes under `path` to `program`. Fails if any file is damaged or a limit is exceeded.
 * Code that it cannot read, such as a native library, gets a note in the audit. */
bool jvm_input_read(const char *path, struct jvm_program *program, struct audit *audit,
                    GError **err);
