#include "binary/cache/eviction.h"

#include "binary/cache/cache_names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each file counts as at least this much, which bounds their number too. */
enum { MIN_FILE_BYTES = 256 << 10 };

struct entry {
    time_t used_unix_s;
    size_t size_bytes;
    char *path, *stamp;
};

static void entry_clear(void *data)
{
    struct entry *entry = data;
    g_free(entry->path);
    g_free(entry->stamp);
}

static int newest_first(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    return (left->used_unix_s < right->used_unix_s) - (left->used_unix_s > right->used_unix_s);
}

static void add_entry(GArray *entries, const char *path)
{
    struct stat file, stamp;
    if (lstat(path, &file) != 0)
        return;
    struct entry entry = { file.st_mtime, MAX(file.st_size, MIN_FILE_BYTES), g_strdup(path),
                           g_strconcat(path, STAMP_SUFFIX, NULL) };
    if (lstat(entry.stamp, &stamp) == 0)
        entry.used_unix_s = MAX(entry.used_unix_s, stamp.st_mtime);
    g_array_append_val(entries, entry);
}

/* Temporary files that a killed run has left behind also begin with a key, so they go too. */
void eviction_make_room(const char *folder, size_t needed_bytes, size_t limit_bytes)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(entries, entry_clear);
    for (const char *name = NULL; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (strspn(name, "0123456789abcdef") == CACHE_KEY_DIGITS &&
            !g_str_has_suffix(name, STAMP_SUFFIX))
            add_entry(entries, path);
    }
    g_array_sort(entries, newest_first);
    for (size_t i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        needed_bytes += entry->size_bytes;
        if (needed_bytes <= limit_bytes)
            continue;
        unlink(entry->path);
        unlink(entry->stamp);
    }
}
