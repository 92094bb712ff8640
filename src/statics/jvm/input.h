/* jvm_input: finds the classes in a file, an archive or a folder, and in the archives in those. */
#pragma once

#include "statics/audit.h"
#include "statics/jvm/program.h"

enum {
    JVM_MAX_CLASS_MIB = 64,
    JVM_MAX_UNPACKED_MIB = 1024, /* All classes and inner archives together. */
    JVM_MAX_FILES = 1000000,     /* Of any kind, in all archives and folders together. */
    JVM_MAX_ARCHIVE_DEPTH = 4,
    JVM_MAX_FOLDER_DEPTH = 100,
};

bool jvm_input_sniff(const uint8_t *bytes, size_t size_bytes);
/* One damaged file fails it all. Code that it passes over is noted in the audit. */
bool jvm_input_read(const char *path, struct jvm_program *program, struct audit *audit,
                    GError **err);
