/* class_file: the contents of a JVM class file, once class_reader.h has parsed it.
 *
 * Names keep the file's form, such as "java/util/Map$Entry", but are converted to standard UTF-8. A
 * lone surrogate is written as in Java source: \ud800. Everything that a class_file points to lives
 * as long as it does, and never changes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The limit for the name of a class, a member, a source file or a field's type. */
enum { CLASS_MAX_NAME_BYTES = 4096 };

enum access_flag {
    ACCESS_PUBLIC = 0x0001,
    ACCESS_PRIVATE = 0x0002,
    ACCESS_PROTECTED = 0x0004,
    ACCESS_STATIC = 0x0008,
    ACCESS_FINAL = 0x0010,
    ACCESS_SYNCHRONIZED = 0x0020,
    ACCESS_VOLATILE = 0x0040,
    ACCESS_NATIVE = 0x0100,
    ACCESS_INTERFACE = 0x0200,
    ACCESS_SYNTHETIC = 0x1000, /* Also set for the attribute that older compilers wrote instead. */
    ACCESS_ENUM = 0x4000,
};

enum constant_kind {
    CONSTANT_OTHER,
    CONSTANT_VALUE, /* A number or a string. */
    CONSTANT_CLASS,
    CONSTANT_FIELD,
    CONSTANT_METHOD,
    CONSTANT_CALL_SITE, /* The operand of invokedynamic. It has no owner. */
};

/* An entry of the constant pool, with its references followed. */
struct class_constant {
    enum constant_kind kind;
    const char *owner; /* The class of a field or method. For CONSTANT_CLASS, the class itself. */
    const char *name, *descriptor;
    uint16_t argument_slots; /* Without `this`. A long or double takes two. */
    uint8_t value_slots;     /* The stack slots of a field's value, or of a method's result. */
    bool has_handle;         /* A method handle names it, as for a lambda or a method reference. */
};

struct class_handler {
    uint16_t start_pc, end_pc, handler_pc;
    bool catches_all;
};

struct class_line {
    uint16_t pc, line;
};

/* A field or a method. Its descriptor is well formed. */
struct class_member {
    uint16_t flags;
    const char *name, *descriptor;
    /* A field's generic type, which has not been validated. NULL if it has none, or if it is too
     * long. */
    const char *signature;
    bool has_constant; /* The JVM sets this field, without any code. */

    const uint8_t *code; /* NULL if the method has no code. bytecode_read validates it. */
    uint16_t code_size_bytes, argument_slots;
    GArray *handlers, *lines; /* NULL if there are none. Lines are by rising pc. */
};

typedef struct class_file {
    uint16_t major_version, flags;
    const char *name;
    const char *super, *source; /* May be NULL. The source has no folder. */
    const char **interfaces;
    struct class_member *fields, *methods;
    struct class_constant *constants;
    uint16_t interface_count, field_count, method_count, constant_count;
    GStringChunk *storage;
} ClassFile;

void class_file_free(struct class_file *class);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClassFile, class_file_free)

unsigned class_file_line_at(const struct class_member *method, unsigned pc); /* 0 if unknown. */
