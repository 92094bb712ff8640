#include "statics/link/library_search.h"

#include "binary/elf/elf_symbols.h"

#include <string.h>

typedef Elf64_Dyn unaligned_dyn __attribute__((aligned(1)));

static void read_entry(struct dynamic_info *info, const unaligned_dyn *entry)
{
    const struct symbol_table *table = symbol_table_dynamic(info->binary);
    uint64_t value = entry->d_un.d_val;
    const char *text = value < table->strings_bytes ? table->strings + value : NULL;
    if (entry->d_tag == DT_NEEDED && text && *text)
        g_ptr_array_add(info->needed, (char *)text);
    else if (entry->d_tag == DT_SONAME)
        info->soname = text;
    else if (entry->d_tag == DT_RPATH)
        info->rpath = text;
    else if (entry->d_tag == DT_RUNPATH)
        info->runpath = text;
    info->is_program |= entry->d_tag == DT_FLAGS_1 && value & DF_1_PIE;
    info->is_symbolic |=
        entry->d_tag == DT_SYMBOLIC || (entry->d_tag == DT_FLAGS && value & DF_SYMBOLIC);
}

struct dynamic_info dynamic_info_read(struct binary *binary)
{
    struct dynamic_info info = { .binary = binary, .needed = g_ptr_array_new() };
    Elf64_Phdr header;
    const unaligned_dyn *entries = binary_find_header(binary, PT_DYNAMIC, &header)
                                       ? binary_range(binary, header.p_vaddr, header.p_filesz)
                                       : NULL;
    size_t count = entries ? header.p_filesz / sizeof *entries : 0;
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++)
        read_entry(&info, &entries[i]);
    /* Not every linker flags a position-independent program. */
    info.is_program |= elf64_getehdr(binary_elf(binary))->e_type == ET_EXEC ||
                       (!info.soname && binary_find_header(binary, PT_INTERP, &header));
    return info;
}

void dynamic_info_clear(struct dynamic_info *info)
{
    g_ptr_array_unref(info->needed);
}

/* Like the loader, we pass over a file that is built for another processor. */
static char *resolve_if_loadable(const char *path)
{
    g_autoptr(Binary) binary = binary_open(path, NULL);
    return binary ? realpath(path, NULL) : NULL;
}

static char *folder_of(const struct dynamic_info *info)
{
    g_autofree char *resolved = realpath(binary_path(info->binary), NULL);
    return g_path_get_dirname(resolved ? resolved : binary_path(info->binary));
}

static char *expand_origin(const struct dynamic_info *info, const char *text)
{
    g_autofree char *origin = folder_of(info);
    GString *expanded = g_string_new(text);
    g_string_replace(expanded, "${ORIGIN}", "$ORIGIN", 0);
    g_string_replace(expanded, "$ORIGIN", origin, 0);
    return g_string_free(expanded, false);
}

/* `folders` is separated by colons, and may be NULL. An empty part means the current folder. */
static char *search_folders(const struct dynamic_info *info, const char *folders, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(folders ? folders : "", ":", -1);
    char *found = NULL;
    for (char **part = parts; *part && !found; part++) {
        g_autofree char *folder = expand_origin(info, *part);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        found = resolve_if_loadable(path);
    }
    return found;
}

/* Every version of ldconfig's cache holds each library's path as a C string. */
static char *search_cache(const char *name)
{
    g_autofree char *cache = NULL;
    size_t size_bytes = 0;
    if (!g_file_get_contents("/etc/ld.so.cache", &cache, &size_bytes, NULL))
        return NULL;
    char *found = NULL;
    for (const char *text = cache; text < cache + size_bytes && !found; text += strlen(text) + 1)
        if (*text == '/' && g_str_equal(strrchr(text, '/') + 1, name))
            found = resolve_if_loadable(text);
    return found;
}

/* The loader takes a relative path from the current folder. The audit may be run from another
 * folder than the program is, so we also look beside the file that needs the library. */
static char *search_path(const struct dynamic_info *user, const char *name)
{
    g_autofree char *path = expand_origin(user, name);
    char *found = resolve_if_loadable(path);
    return found || *path == '/' ? found : search_folders(user, "$ORIGIN", path);
}

/* The order is that of ld.so(8). */
char *library_search(const struct dynamic_info *user, const char *name)
{
    if (strchr(name, '/'))
        return search_path(user, name);
    char *found = user->runpath ? NULL : search_folders(user, user->rpath, name);
    const struct dynamic_info *root = user;
    while (root->loaded_by) {
        root = root->loaded_by;
        if (!found && !user->runpath && !root->runpath)
            found = search_folders(root, root->rpath, name);
    }
    if (!found)
        found = search_folders(root, g_getenv("LD_LIBRARY_PATH"), name);
    if (!found)
        found = search_folders(user, user->runpath, name);
    if (!found)
        found = search_cache(name);
    return found ? found : search_folders(user, "/lib64:/usr/lib64:/lib:/usr/lib", name);
}
