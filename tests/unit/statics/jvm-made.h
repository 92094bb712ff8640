/* For the tests of the JVM audit: class files that no compiler would write, and ways to audit. */
#pragma once

#include "statics/jvm/jvm.h"
#include "support/program.h"

#include <glib/gstdio.h>
#include <string.h>

/* Constants of a made class. */
enum { MADE_OWN_CLASS = 2, MADE_OWN_FIELD = 8, MADE_CONSTANTS = 12 };

/* A class with one static field and one static method. What is left out is ordinary. */
struct made {
    const char *name, *super, *field, *type, *method;
    const char *code;
    size_t code_size_bytes;
    uint16_t major_version, field_flags;
    uint16_t handler[3]; /* Its start, end and target, if it has an end. */
};

#define CODE(bytes) .code = (bytes), .code_size_bytes = sizeof(bytes) - 1

static inline void put_numbers(GByteArray *bytes, const uint16_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(bytes, (uint8_t[]){ numbers[i] >> 8, numbers[i] }, 2);
}

#define PUT(bytes, ...)                                                                            \
    put_numbers(bytes, (uint16_t[]){ __VA_ARGS__ }, G_N_ELEMENTS(((uint16_t[]){ __VA_ARGS__ })))
#define PUT_CONSTANT(bytes, tag, ...)                                                              \
    PUT(g_byte_array_append(bytes, (uint8_t[]){ tag }, 1), __VA_ARGS__)

static inline void put_text(GByteArray *bytes, const char *text, const char *otherwise)
{
    text = text ? text : otherwise;
    PUT_CONSTANT(bytes, 1, strlen(text));
    g_byte_array_append(bytes, (const uint8_t *)text, strlen(text));
}

static inline GByteArray *made_class(struct made made)
{
    if (!made.code) { /* iconst_0, putstatic, return */
        made.code = "\x03\xb3\x00\x08\xb1";
        made.code_size_bytes = 5;
    }
    GByteArray *bytes = g_byte_array_new();
    PUT(bytes, 0xcafe, 0xbabe, 0, made.major_version ? made.major_version : 52, MADE_CONSTANTS);
    put_text(bytes, made.name, "p/C");
    PUT_CONSTANT(bytes, 7, 1);
    put_text(bytes, made.super, "java/lang/Object");
    PUT_CONSTANT(bytes, 7, 3);
    put_text(bytes, made.field, "f");
    put_text(bytes, made.type, "I");
    PUT_CONSTANT(bytes, 12, 5, 6);
    PUT_CONSTANT(bytes, 9, MADE_OWN_CLASS, 7);
    put_text(bytes, made.method, "m");
    put_text(bytes, NULL, "()V");
    put_text(bytes, NULL, "Code");

    PUT(bytes, 0, MADE_OWN_CLASS, 4, 0);
    PUT(bytes, 1, 8 | made.field_flags, 5, 6, 0);
    bool has_handler = made.handler[1];
    size_t size_bytes = 12 + made.code_size_bytes + (has_handler ? 8 : 0);
    PUT(bytes, 1, 8, 9, 10, 1, 11, size_bytes >> 16, size_bytes, 9, 9, 0, made.code_size_bytes);
    g_byte_array_append(bytes, (const uint8_t *)made.code, made.code_size_bytes);
    PUT(bytes, has_handler);
    if (has_handler)
        PUT(bytes, made.handler[0], made.handler[1], made.handler[2], 0);
    PUT(bytes, 0, 0);
    return bytes;
}

static inline void save_bytes(const struct scratch *scratch, const char *name, const void *bytes,
                              size_t size_bytes)
{
    g_autofree char *path = scratch_path(scratch, name), *folder = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_unlink(path); /* Without a temporary file, GLib 2.74 leaves the tail of a longer one. */
    g_assert_true(g_file_set_contents_full(path, bytes, (gssize)size_bytes,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static inline void save_class(const struct scratch *scratch, const char *name, struct made made)
{
    g_autoptr(GByteArray) bytes = made_class(made);
    save_bytes(scratch, name, bytes->data, bytes->len);
}

/* It must succeed. A relative name is in the scratch folder. */
static inline struct audit *audit_of(const struct scratch *scratch, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, scratch->dir);
    g_autoptr(GError) err = NULL;
    struct audit *audit = audit_new();
    g_assert_true(jvm_recognises(path));
    bool is_done = jvm_audit(path, audit, &err);
    g_assert_no_error(err);
    g_assert_true(is_done);
    audit_sort(audit);
    return audit;
}

static inline void assert_matches(const char *text, const char *glob)
{
    if (!g_pattern_match_simple(glob, text))
        g_error("\"%s\" is not like \"%s\"", text, glob);
}

static inline void assert_refused(const struct scratch *scratch, const char *name, const char *glob)
{
    g_autofree char *path = scratch_path(scratch, name);
    g_autoptr(GError) err = NULL;
    g_autoptr(Audit) audit = audit_new();
    if (jvm_audit(path, audit, &err))
        g_error("%s was not refused with \"%s\"", name, glob);
    assert_matches(err->message, glob);
}

static inline const struct audit_entry *entry_named(const struct audit *audit, const char *glob)
{
    for (unsigned i = 0; i < audit->entries->len; i++) {
        const struct audit_entry *entry = audit->entries->pdata[i];
        if (g_pattern_match_simple(glob, entry->name))
            return entry;
    }
    g_error("there is no field %s", glob);
}
