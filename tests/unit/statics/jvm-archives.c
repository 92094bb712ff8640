/* Jars and folders: their shapes, their damage and their limits. */
#include "jvm-made.h"

#include "statics/jvm/input.h"

/* With p/C.class in it. NULL, with the test skipped, if there is no zip. */
static struct scratch *new_folder(void)
{
    if (skipped_without("zip"))
        return NULL;
    struct scratch *scratch = scratch_new();
    save_class(scratch, "p/C.class", (struct made){ 0 });
    return scratch;
}

static void assert_holds_the_class(const struct scratch *scratch, const char *name,
                                   const char *origin)
{
    g_autoptr(Audit) audit = audit_of(scratch, name);
    g_assert_cmpuint(audit->entries->len, ==, 1);
    g_assert_cmpuint(audit->notes->len, ==, 0);
    assert_matches(entry_named(audit, "p.C.f")->origin, origin);
}

static GByteArray *load(const struct scratch *scratch, const char *name)
{
    g_autofree char *path = scratch_path(scratch, name);
    char *bytes = NULL;
    size_t size_bytes = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size_bytes, NULL));
    return g_byte_array_new_take((uint8_t *)bytes, size_bytes);
}

/* Has both headers of an archive's only entry lie about its unpacked size. */
static void claim_size(const struct scratch *scratch, const char *name, uint32_t size_bytes)
{
    g_autoptr(GByteArray) bytes = load(scratch, name);
    uint8_t *listed = memmem(bytes->data, bytes->len, "PK\1\2", 4);
    size_bytes = GUINT32_TO_LE(size_bytes);
    memcpy(bytes->data + 22, &size_bytes, 4);
    memcpy(listed + 24, &size_bytes, 4);
    save_bytes(scratch, name, bytes->data, bytes->len);
}

static void test_shapes(void)
{
    g_autoptr(Scratch) scratch = new_folder();
    if (!scratch)
        return;
    scratch_run(scratch, "echo attributes >p/._C.class && zip -qr plain p && mv plain.zip plain &&"
                         "zip -qr0 stored.jar p && zip -qr -fz large.jar p &&"
                         "zip -qr - p | cat >streamed.jar &&"
                         "{ printf '#!/bin/sh\\nexec java -jar $0\\n'; cat plain; } >joined &&"
                         "cp joined adjusted.jar && zip -qA adjusted.jar &&"
                         "{ printf 'JM\\1\\0'; cat plain; } >a.jmod");
    const char *names[] = { "plain",  "stored.jar",   "large.jar", "streamed.jar",
                            "joined", "adjusted.jar", "a.jmod" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_holds_the_class(scratch, names[i], "*(p/C.class)");
}

static void test_others_are_not_recognised(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "touch empty.jar && echo '#!/bin/sh' >script.jar && mkfifo pipe.jar &&"
                "printf '\\312\\376\\272\\276\\0\\0\\0\\2' >mach-o && cp /bin/sh elf.class");
    const char *names[] = {
        "empty.jar", "script.jar", "pipe.jar", "mach-o", "elf.class", "absent"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = scratch_path(scratch, names[i]);
        g_assert_false(jvm_recognises(path));
    }
}

static void test_multi_release(void)
{
    g_autoptr(Scratch) scratch = new_folder();
    if (!scratch)
        return;
    save_class(scratch, "META-INF/versions/9/p/C.class",
               (struct made){ .method = "nine", .field_flags = ACCESS_VOLATILE });
    save_class(scratch, "META-INF/versions/11/p/C.class", (struct made){ .field = "g" });
    save_class(scratch, "META-INF/versions/21/p/C.class", (struct made){ .field = "g" });
    scratch_run(scratch, "zip -qr a.jar META-INF p");
    g_autoptr(Audit) audit = audit_of(scratch, "a.jar");
    g_assert_cmpuint(audit->entries->len, ==, 2);
    const struct audit_entry *f = entry_named(audit, "p.C.f"), *g = entry_named(audit, "p.C.g");
    g_assert_cmpint(f->class, ==, AUDIT_MUTABLE);
    g_assert_cmpuint(f->writers->len, ==, 2);
    assert_matches(f->origin, "*a.jar(p/C.class)");
    g_assert_cmpuint(g->writers->len, ==, 1);
    g_assert_cmpstr(g->remark, ==, "only for Java 11 and later");
    assert_matches(audit->notes->pdata[0], "*p.C, occur in several versions*");
}

static void test_nested(void)
{
    g_autoptr(Scratch) scratch = new_folder();
    if (!scratch)
        return;
    scratch_run(scratch,
                "zip -qr 1.jar p && for n in 2 3 4 5; do zip -q $n.jar $((n - 1)).jar; done");
    assert_holds_the_class(scratch, "4.jar", "*/4.jar(3.jar)(2.jar)(1.jar)(p/C.class)");
    assert_refused(scratch, "5.jar", "*(1.jar) is nested deeper than the limit of 4 archives");

    scratch_run(scratch, "touch a.so b.so c.zip && zip -q app.war 1.jar a.so b.so c.zip");
    g_autoptr(Audit) audit = audit_of(scratch, "app.war");
    g_assert_cmpuint(audit->notes->len, ==, 2);
    assert_matches(audit->notes->pdata[0], "Native libraries*app.war(a.so) and 1 more.");
    assert_matches(audit->notes->pdata[1], "Not read*app.war(c.zip).");

    scratch_run(scratch, ": >1.jar && zip -q app.war 1.jar");
    assert_refused(scratch, "app.war", "*app.war(1.jar): it is empty");
}

static void test_folders(void)
{
    g_autoptr(Scratch) scratch = new_folder();
    if (!scratch)
        return;
    scratch_run(scratch, "mkdir lib none && zip -qr lib/a-1.jar p && ln -s a-1.jar lib/a.jar &&"
                         "ln -s . lib/circle && ln -s nowhere lib/notes.txt && mkfifo lib/pipe");
    assert_holds_the_class(scratch, "lib", "*/lib/a-1.jar(p/C.class)");
    assert_refused(scratch, "none", "*/none holds no class files");
    scratch_run(scratch, "mv lib/pipe lib/pipe.jar");
    assert_refused(scratch, "lib", "*/pipe.jar is neither a plain file nor a folder");
    scratch_run(scratch, "ln -s nowhere none/gone.jar");
    assert_refused(scratch, "none", "cannot read */gone.jar: *");
    scratch_run(scratch, "mkdir -p p/$(seq -s / %d)", JVM_MAX_FOLDER_DEPTH + 1);
    assert_refused(scratch, "p", "*deeper than the limit of 100 folders");
}

static void test_damaged(void)
{
    g_autoptr(Scratch) scratch = new_folder();
    if (!scratch)
        return;
    scratch_run(scratch, "zip -q -P secret locked.jar p/C.class && zip -q0 whole.jar p/C.class &&"
                         "LC_ALL=C sed s/Object/Abject/ whole.jar >changed.jar &&"
                         "head -c 50 p/C.class >D.class && zip -q cut-class.jar p/C.class D.class");
    assert_refused(scratch, "locked.jar", "*locked.jar(p/C.class) is encrypted*");
    assert_refused(scratch, "changed.jar", "*changed.jar(p/C.class): it is damaged (CRC error)");
    assert_refused(scratch, "cut-class.jar", "*cut-class.jar(D.class): it is cut short");
    g_autoptr(GByteArray) whole = load(scratch, "whole.jar");
    for (size_t length = 1; length < whole->len; length++) {
        save_bytes(scratch, "cut.jar", whole->data, length);
        assert_refused(scratch, "cut.jar", "*cut.jar: it is damaged or cut short*");
    }
}

/* The archive's own checks let no change of a byte through as another class. */
static void test_any_changed_byte_is_harmless_or_refused(void)
{
    g_autoptr(Scratch) scratch = new_folder();
    if (!scratch)
        return;
    scratch_run(scratch, "zip -q whole.jar p/C.class");
    g_autoptr(GByteArray) bytes = load(scratch, "whole.jar");
    g_autofree char *path = scratch_path(scratch, "changed.jar");
    for (size_t i = 0; i < bytes->len; i++) {
        bytes->data[i] ^= 0x55;
        save_bytes(scratch, "changed.jar", bytes->data, bytes->len);
        bytes->data[i] ^= 0x55;
        g_autoptr(Audit) audit = audit_new();
        g_autoptr(GError) err = NULL;
        if (jvm_audit(path, audit, &err))
            g_assert_cmpuint(entry_named(audit, "p.C.f")->writers->len, ==, 1);
        else
            assert_matches(err->message, "*changed.jar*");
    }
}

static void test_oversized(void)
{
    g_autoptr(Scratch) scratch = new_folder();
    if (!scratch)
        return;
    scratch_run(scratch, "zip -q a.jar p/C.class && zip -q b.jar a.jar");
    claim_size(scratch, "a.jar", (JVM_MAX_CLASS_MIB << 20) + 1);
    assert_refused(scratch, "a.jar", "*(p/C.class) is larger than the limit of 64 MiB*");
    claim_size(scratch, "b.jar", (JVM_MAX_UNPACKED_MIB << 20) + 1);
    assert_refused(scratch, "b.jar", "*(a.jar) takes the input past the limit of 1024 MiB*");
    claim_size(scratch, "a.jar", 10);
    assert_refused(scratch, "a.jar", "cannot unpack *a.jar(p/C.class): *");
    scratch_run(scratch, "truncate -s 65M p/C.class");
    assert_refused(scratch, "p/C.class", "*C.class is larger than the limit of 64 MiB*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shapes", test_shapes);
    g_test_add_func("/others-are-not-recognised", test_others_are_not_recognised);
    g_test_add_func("/multi-release", test_multi_release);
    g_test_add_func("/nested", test_nested);
    g_test_add_func("/folders", test_folders);
    g_test_add_func("/damaged", test_damaged);
    g_test_add_func("/any-changed-byte", test_any_changed_byte_is_harmless_or_refused);
    g_test_add_func("/oversized", test_oversized);
    return g_test_run();
}
