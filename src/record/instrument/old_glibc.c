#include "record/instrument/old_glibc.h"

static bool is_named(const struct module_file *module, const char *name)
{
    return g_str_equal(module_name(module), name);
}

bool old_glibc_is_split_libc(const struct module_file *module)
{
    return is_named(module, LIBC_FILE) && !binary_export(module->binary, "pthread_create");
}

static bool is_for_threads(enum hook hook)
{
    return hook == HOOK_PTHREAD_CREATE || hook == LIBC_KEY_CREATE || hook == LIBC_SET_SPECIFIC ||
           (hook >= FIRST_WAIT_HOOK && hook < FIRST_IO_HOOK);
}

static bool is_for_io(enum hook hook)
{
    return hook >= FIRST_IO_HOOK && hook < FIRST_OPENMP_HOOK;
}

bool old_glibc_is_provider(const struct module_file *module, enum hook hook, bool row_names_it)
{
    if (is_named(module, LIBPTHREAD_FILE))
        return is_for_threads(hook) || is_for_io(hook);
    if (is_named(module, LIBDL_FILE))
        return hook == HOOK_DLMOPEN;
    if (!row_names_it || !is_named(module, LIBC_FILE))
        return row_names_it;
    if (hook == HOOK_DLMOPEN) /* That function came with glibc 2.35. */
        return !binary_export(module->binary, "_dl_find_object");
    if (hook == HOOK_WAIT_ANY || hook == HOOK_WAITPID)
        return old_glibc_is_split_libc(module);
    return !(is_for_threads(hook) || hook == HOOK_SIGACTION) || !old_glibc_is_split_libc(module);
}

bool old_glibc_is_duplicate(const struct module_file *module, enum hook hook)
{
    return is_for_io(hook) && is_named(module, LIBPTHREAD_FILE);
}
