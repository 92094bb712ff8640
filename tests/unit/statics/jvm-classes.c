/* Odd and damaged class files. */
#include "jvm-made.h"

#include "statics/jvm/class_reader.h"
#include "statics/jvm/fields.h"
#include "statics/jvm/java_text.h"

enum { FINAL = ACCESS_FINAL, SYNTHETIC = ACCESS_SYNTHETIC };

static struct audit *audit_made(struct made made)
{
    g_autoptr(Scratch) scratch = scratch_new();
    save_class(scratch, "no-ending", made);
    return audit_of(scratch, "no-ending");
}

static void test_modified_utf8(void)
{
    static const char *const names[][2] = {
        { "\xc3\xa9\xe2\x82\xac", "p.C.é€" },
        { "\xed\xa0\xbd\xed\xb8\x80", "p.C.😀" },
        { "a\xc0\x80z", "p.C.a\\u0000z" },
        { "\xed\xa0\xbdz\xed\xb8\x80", "p.C.\\ud83dz\\ude00" },
        { "\xed\xa0\xbd", "p.C.\\ud83d" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Audit) audit = audit_made((struct made){ .field = names[i][0] });
        g_assert_cmpuint(entry_named(audit, names[i][1])->writers->len, ==, 1);
    }
}

static void test_types(void)
{
    static const char *const types[][2] = {
        { "[[J", "long[][]" }, { "La/B<*-La/C;>.D<[I>;", "a.B<?, ? super a.C>.D<int[]>" },
        { "", NULL },          { "[", NULL },
        { "La/B", NULL },      { "La/B<", NULL },
        { "La/B<+", NULL },    { "II", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autofree char *signature = g_strdup(types[i][0]), *type = java_text_type(signature);
        g_assert_cmpstr(type, ==, types[i][1]);
    }
}

static void test_toolchains_fields(void)
{
    g_autoptr(Audit) old =
        audit_made((struct made){ .field = "class$p$C", .field_flags = SYNTHETIC });
    g_assert_true(entry_named(old, "*")->is_from_toolchain);
    g_autoptr(Audit) obfuscated = audit_made((struct made){ .field_flags = SYNTHETIC });
    g_assert_false(entry_named(obfuscated, "*")->is_from_toolchain);
    g_autoptr(Audit) own = audit_made((struct made){ .field = "price$" });
    g_assert_false(entry_named(own, "*")->is_from_toolchain);
}

static void test_odd_but_sound(void)
{
    const struct made odd[] = {
        { .major_version = 45 },
        { .major_version = 200 },
        { .field_flags = FINAL }, /* Before Java 9, a method could assign it all the same. */
        { .super = "p/C" },
        { CODE("\xc4\x15\xff\xff\xb3\x00\x08\xc4\x84\x01\x00\x00\x01\xb1") }, /* wide */
        { CODE("\xa8\x00\x04\xb1\x4b\x03\xb3\x00\x08\xa9\x00") },             /* jsr, ret */
        { CODE("\xc8\x00\x00\x00\x05\x03\xb3\x00\x08\xc8\xff\xff\xff\xf7") }, /* goto_w */
        { CODE("\x5e\x5f\x58\xb3\x00\x08") }, /* An empty stack, and no return. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(odd); i++) {
        g_autoptr(Audit) audit = audit_made(odd[i]);
        g_assert_cmpint(entry_named(audit, "p.C.f")->class, ==, AUDIT_MUTABLE);
        g_assert_cmpuint(entry_named(audit, "p.C.f")->writers->len, ==, 1);
    }
}

static void test_circles_are_unknown(void)
{
    const struct made circles[] = {
        { .super = "p/C", CODE("\xbb\x00\x02\xb3\x00\x08\xb1") }, /* It is its own superclass. */
        { CODE("\xb2\x00\x08\xb3\x00\x08\xb1") },                 /* f = f */
        { CODE("\x2a\x4b\x2a\xb3\x00\x08\xa7\xff\xfa") },         /* for (;;) f = a = a */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(circles); i++) {
        struct made made = circles[i];
        made.type = "Lp/C;";
        made.method = "<clinit>";
        made.field_flags = FINAL;
        g_autoptr(Audit) audit = audit_made(made);
        assert_matches(entry_named(audit, "p.C.f")->remark, "not known to be immutable*");
    }
}

static void test_damage_is_named(void)
{
    g_autofree char *long_name = g_strnfill(CLASS_MAX_NAME_BYTES + 1, 'a');
    const struct {
        struct made made;
        const char *message;
    } cases[] = {
        { { .major_version = 2 }, "does not begin as a class file does" },
        { { .field = "\xf0\x9f\x98\x80" }, "not modified UTF-8" },
        { { .field = "\xe2\x82" }, "not modified UTF-8" },
        { { .field = long_name }, "longer than the limit of 4096 bytes" },
        { { .type = "V" }, "type of a field or method is malformed" },
        { { .type = "Lp/C" }, "type of a field or method is malformed" },
        { { .type = "V", .major_version = 99 }, "it is for Java 55, and tare knows*" },
        { { CODE("") }, "code is empty*" },
        { { CODE("\xfe") }, "in its method m, an instruction is unknown" },
        { { CODE("\xb3\x00") }, "an instruction is cut short" },
        { { CODE("\xc4") }, "an instruction is cut short" },
        { { CODE("\xb3\x00\x02") }, "of the wrong kind" },
        { { CODE("\xb3\x00\x0c") }, "missing or of the wrong kind" },
        { { CODE("\xa7\xff\xff") }, "a jump leads out of the method" },
        { { CODE("\xa7\x00\x01") }, "leads to no instruction" },
        { { CODE("\x10\x00\xb1"), .handler = { 0, 1, 2 } }, "leads to no instruction" },
        { { CODE("\xb1"), .handler = { 0, 9, 0 } }, "leads to no instruction" },
        { { CODE("\xaa\0\0\0\0\0\0\0\x80\0\0\0\x7f\xff\xff\xff") }, "an instruction is cut short" },
        { { CODE("\xab\0\0\0\0\0\0\0\xff\xff\xff\xff") }, "negative number of cases" },
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *glob =
            g_strconcat("cannot read the class file */C.class: *", cases[i].message, NULL);
        save_class(scratch, "C.class", cases[i].made);
        assert_refused(scratch, ".", glob);
    }
}

static bool audits(const uint8_t *bytes, size_t size_bytes)
{
    g_autofree uint8_t *exact = g_memdup2(bytes, size_bytes); /* So that ASan sees its end. */
    g_autoptr(GError) err = NULL;
    g_autoptr(Audit) audit = audit_new();
    g_autoptr(JvmProgram) program = jvm_program_new();
    struct class_file *class = class_file_read(exact, size_bytes, &err);
    if (class)
        jvm_program_add(program, class, "C.class", 0);
    bool is_done = class && jvm_fields_audit(program, audit, &err);
    g_assert_true(is_done == !err);
    return is_done;
}

static void test_every_wrong_length_is_refused(void)
{
    g_autoptr(GByteArray) bytes = made_class((struct made){ 0 });
    size_t size_bytes = bytes->len;
    PUT(bytes, 0);
    for (size_t length = 0; length <= bytes->len; length++)
        g_assert_true(audits(bytes->data, length) == (length == size_bytes));
}

static void test_changed_bytes_are_read_or_refused(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct made made = { .type = "Ljava/util/List;",
                         .method = "<clinit>",
                         .field_flags = FINAL,
                         CODE("\xbb\x00\x02\x59\x4b\xc2\xb2\x00\x08\xc7\x00\x07\x2a\xb3\x00\x08\xb1"
                              "\x2a\xc3\xbf"),
                         .handler = { 6, 16, 17 } };
    unsigned read = 0, rounds = 20000;
    for (unsigned round = 0; round < rounds; round++) {
        g_autoptr(GByteArray) bytes = made_class(made);
        for (int changes = g_rand_int_range(random, 1, 4); changes; changes--)
            bytes->data[g_rand_int_range(random, 0, (int)bytes->len)] = g_rand_int(random);
        read += audits(bytes->data, bytes->len);
    }
    g_assert_cmpuint(read, >, rounds / 20);
    g_assert_cmpuint(read, <, rounds - rounds / 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/modified-utf8", test_modified_utf8);
    g_test_add_func("/types", test_types);
    g_test_add_func("/toolchains-fields", test_toolchains_fields);
    g_test_add_func("/odd-but-sound", test_odd_but_sound);
    g_test_add_func("/circles-are-unknown", test_circles_are_unknown);
    g_test_add_func("/damage-is-named", test_damage_is_named);
    g_test_add_func("/every-wrong-length-is-refused", test_every_wrong_length_is_refused);
    g_test_add_func("/changed-bytes-are-read-or-refused", test_changed_bytes_are_read_or_refused);
    return g_test_run();
}
