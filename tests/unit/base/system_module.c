#include "base/system_module.h"

#include "support/scratch.h"

#include <glib.h>
#include <glib/gstdio.h>

static void test_paths(void)
{
    g_assert_true(is_system_module("/usr/lib/x86_64-linux-gnu/libz.so.1"));
    g_assert_true(is_system_module("/home/a/venv/lib/python3.12/site-packages/torch/_C.so"));
    g_assert_true(is_system_module("/usr/local/lib/python3.11/dist-packages/numpy/core.so"));
    g_assert_true(is_system_module("/nix/store/abc-zlib-1.3/lib/libz.so.1.3"));
    g_assert_true(is_system_module("/opt/glibc-2.41/lib/libc.so.6"));
    g_assert_true(is_system_module("/opt/glibc-2.41/lib/ld-linux-x86-64.so.2"));
    g_assert_true(is_system_module("/opt/cuda/lib64/libcudart.so.12"));
    g_assert_false(is_system_module("/usr/local/lib/libmine.so"));
    g_assert_false(is_system_module("/home/a/my-site-packages/libc.so"));
    g_assert_false(is_system_module("/home/a/nix/store/libmine.so"));
    g_assert_false(is_system_module("[generated code]"));
}

static bool is_system_under(const char *prefix, const char *file)
{
    g_autofree char *path = g_build_filename(prefix, file, NULL);
    return is_system_module(path);
}

static void test_prefixes(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *prefix = scratch->dir;
    g_autofree char *spack = g_build_filename(prefix, ".spack", NULL);
    g_autofree char *spec = g_build_filename(spack, "spec.json", NULL);
    g_autofree char *conda = g_build_filename(prefix, "env", "conda-meta", NULL);

    /* Spack also keeps a user's settings in ~/.spack, which does not make ~ a package. */
    g_assert_cmpint(g_mkdir_with_parents(spack, 0700), ==, 0);
    g_assert_false(is_system_under(prefix, "lib/libfoo.so"));
    g_assert_true(g_file_set_contents(spec, "{}", -1, NULL));
    g_assert_true(is_system_under(prefix, "lib/libfoo.so"));

    g_assert_false(is_system_under(prefix, "env/lib/python3.12/lib-dynload/math.so"));
    g_assert_cmpint(g_mkdir_with_parents(conda, 0700), ==, 0);
    g_assert_true(is_system_under(prefix, "env/lib/python3.12/lib-dynload/math.so"));
    g_assert_true(is_system_under(prefix, "env/bin/python3.12"));
    g_assert_false(is_system_under(prefix, "env/project/build/lib/libmine.so"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/system-module/paths", test_paths);
    g_test_add_func("/system-module/prefixes", test_prefixes);
    return g_test_run();
}
