#include "record/target/perfmap.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 1 << 30 };

struct line {
    struct perfmap_entry entry;
    uint64_t reach; /* The highest end of this and all lower entries. */
};

struct perfmap {
    char *text;
    GArray *lines; /* By address. */
};

static int compare_addrs(const void *a, const void *b)
{
    const struct line *left = a, *right = b;
    return (left->entry.addr > right->entry.addr) - (left->entry.addr < right->entry.addr);
}

struct perfmap *perfmap_parse(const char *text)
{
    struct perfmap *map = g_new(struct perfmap, 1);
    *map = (struct perfmap){ g_strdup(text), g_array_new(false, false, sizeof(struct line)) };
    for (char *rest = map->text, *next; (next = strsep(&rest, "\n"));) {
        struct line line = { 0 };
        line.entry.addr = g_ascii_strtoull(next, &next, 16);
        line.entry.size_bytes = g_ascii_strtoull(next, &next, 16);
        bool has_numbers = line.entry.size_bytes && g_ascii_isspace(*next);
        line.entry.name = g_strstrip(next);
        if (has_numbers && *line.entry.name)
            g_array_append_val(map->lines, line);
    }
    g_array_sort(map->lines, compare_addrs);
    uint64_t reach = 0;
    for (guint i = 0; i < map->lines->len; i++) {
        struct line *line = &g_array_index(map->lines, struct line, i);
        line->reach = reach = MAX(reach, line->entry.addr + line->entry.size_bytes);
    }
    return map;
}

struct perfmap *perfmap_read(pid_t pid, time_t not_before)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
    g_autofree char *text = NULL;
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_mtime >= not_before &&
        file.st_size <= MAX_FILE_BYTES)
        g_file_get_contents(path, &text, NULL, NULL);
    return perfmap_parse(text ? text : "");
}

void perfmap_free(struct perfmap *map)
{
    if (!map)
        return;
    g_array_unref(map->lines);
    g_free(map->text);
    g_free(map);
}

const struct perfmap_entry *perfmap_at(const struct perfmap *map, uint64_t addr)
{
    const struct line *lines = (const void *)map->lines->data;
    size_t low = 0, high = map->lines->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lines[middle].entry.addr <= addr)
            low = middle + 1;
        else
            high = middle;
    }
    const struct perfmap_entry *latest = NULL;
    while (low-- > 0 && lines[low].reach > addr) {
        const struct perfmap_entry *entry = &lines[low].entry;
        if (addr - entry->addr < entry->size_bytes && (!latest || entry->name > latest->name))
            latest = entry;
    }
    return latest;
}
