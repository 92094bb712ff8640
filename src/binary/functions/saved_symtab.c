#include "binary/functions/saved_symtab.h"

#include "binary/cache/cache_file.h"
#include "binary/elf/elf_symbols.h"

#include <stdatomic.h>
#include <string.h>

/* The arrays of the file, each with the type of its elements. */
enum part {
    PART_ROWS,        /* struct row */
    PART_NAMES,       /* char: names, each with its terminator. */
    PART_NAME_LISTS,  /* uint32_t: offsets of names. Each list ends with `none`. */
    PART_IS_STRIPPED, /* bool: exactly one. */
    PARTS
};

/* An offset or index that refers to nothing. */
static const uint32_t none = UINT32_MAX;

/* The tables that names lie in: three of the binary's, and PART_NAMES. A name's offset counts from
 * the start of the first, as if they followed each other. */
enum { OWN_NAMES = 3, NAME_TABLES };

struct name_table {
    const char *start;
    size_t size_bytes;
};

/* A struct symbol, with offsets and indexes in place of its pointers. */
struct row {
    uint64_t addr;
    uint32_t size_bytes : 30, is_plt : 1, may_be_data : 1;
    uint32_t name, owner, strong_names;
};

struct saved_symtab {
    struct cache_file *file;
    GArray parts[PARTS];
    struct name_table names[NAME_TABLES];
    GMutex lock; /* Held while symbols are filled in. */
    /* There is one of each for every row. The pages of those that are never filled in stay
     * untouched. */
    struct symbol *symbols;
    atomic_bool *is_filled;
    GPtrArray *name_lists;
};

static void parts_init(GArray **parts)
{
    parts[PART_ROWS] = g_array_new(false, false, sizeof(struct row));
    parts[PART_NAMES] = g_array_new(false, false, 1);
    parts[PART_NAME_LISTS] = g_array_new(false, false, sizeof(uint32_t));
    parts[PART_IS_STRIPPED] = g_array_new(false, false, sizeof(bool));
}

static void parts_clear(GArray **parts)
{
    for (int i = 0; i < PARTS; i++)
        g_array_unref(parts[i]);
}

/* Fills in the binary's tables, and returns their total size. */
static size_t find_name_tables(struct binary *binary, struct name_table *names)
{
    struct binary *debug_file = binary_debug_file(binary);
    const struct symbol_table tables[OWN_NAMES] = {
        symbol_table_full(binary),
        *symbol_table_dynamic(binary),
        debug_file ? symbol_table_full(debug_file) : (struct symbol_table){ 0 },
    };
    size_t total_bytes = 0;
    for (int i = 0; i < OWN_NAMES; i++) {
        names[i] = (struct name_table){ tables[i].strings, tables[i].strings_bytes };
        total_bytes += names[i].size_bytes;
    }
    return total_bytes;
}

/* A run uses functions that lie close together, so copies of their names in address order are on
 * far fewer pages than the originals. A larger table would take too long to copy. */
enum { MAX_COPIED_TABLE_BYTES = 24 << 20 };

static uint32_t add_name(GArray **parts, const struct name_table *tables, const char *name)
{
    if (!name)
        return none;
    size_t offset = 0;
    for (const struct name_table *table = tables; table < tables + OWN_NAMES; table++) {
        if (table->size_bytes > MAX_COPIED_TABLE_BYTES &&
            (uintptr_t)name - (uintptr_t)table->start < table->size_bytes)
            return offset + (name - table->start);
        offset += table->size_bytes;
    }
    offset += parts[PART_NAMES]->len;
    g_array_append_vals(parts[PART_NAMES], name, strlen(name) + 1);
    return offset;
}

static uint32_t add_name_list(GArray **parts, const struct name_table *tables,
                              const char *const *names)
{
    if (!names)
        return none;
    GArray *lists = parts[PART_NAME_LISTS];
    uint32_t first = lists->len;
    do
        g_array_append_vals(lists, &(uint32_t){ add_name(parts, tables, *names) }, 1);
    while (*names++);
    return first;
}

void saved_symtab_store(const char *path, struct binary *binary, const GArray *symbols,
                        bool is_stripped)
{
    struct name_table tables[OWN_NAMES];
    bool fits = find_name_tables(binary, tables) < INT32_MAX;
    GArray *parts[PARTS];
    parts_init(parts);
    g_array_append_val(parts[PART_IS_STRIPPED], is_stripped);
    const struct symbol *all = (const struct symbol *)symbols->data;
    for (const struct symbol *symbol = all; fits && symbol < all + symbols->len; symbol++) {
        struct row row = { .addr = symbol->addr,
                           .size_bytes = symbol->size_bytes,
                           .is_plt = symbol->is_plt,
                           .may_be_data = symbol->may_be_data,
                           .name = add_name(parts, tables, symbol->name),
                           .owner = symbol->owner ? symbol->owner - all : none };
        row.strong_names = add_name_list(parts, tables, symbol->strong_names);
        g_array_append_val(parts[PART_ROWS], row);
        fits = row.size_bytes == symbol->size_bytes && parts[PART_NAMES]->len < CACHE_MAX_BYTES;
    }
    if (fits)
        cache_store_arrays(path, parts, PARTS);
    parts_clear(parts);
}

static bool is_sound(const GArray *parts)
{
    const GArray *names = &parts[PART_NAMES], *lists = &parts[PART_NAME_LISTS];
    return parts[PART_ROWS].len > 0 && parts[PART_IS_STRIPPED].len == 1 &&
           (!names->len || names->data[names->len - 1] == '\0') &&
           (!lists->len || g_array_index(lists, uint32_t, lists->len - 1) == none);
}

struct saved_symtab *saved_symtab_open(const char *path, struct binary *binary, bool *is_stripped)
{
    g_autoptr(CacheFile) file = cache_file_open(path);
    if (!file)
        return NULL;
    g_autofree struct saved_symtab *tab = g_new0(struct saved_symtab, 1);
    GArray *like[PARTS];
    parts_init(like);
    bool fits = cache_file_view_arrays(file, like, PARTS, tab->parts);
    parts_clear(like);
    if (!fits || !is_sound(tab->parts))
        return NULL;
    tab->file = g_steal_pointer(&file);
    find_name_tables(binary, tab->names);
    tab->names[OWN_NAMES] =
        (struct name_table){ tab->parts[PART_NAMES].data, tab->parts[PART_NAMES].len };
    g_mutex_init(&tab->lock);
    tab->symbols = g_new(struct symbol, tab->parts[PART_ROWS].len);
    tab->is_filled = g_new0(atomic_bool, tab->parts[PART_ROWS].len);
    tab->name_lists = g_ptr_array_new_with_free_func(g_free);
    *is_stripped = tab->parts[PART_IS_STRIPPED].data[0] != 0;
    return g_steal_pointer(&tab);
}

void saved_symtab_free(struct saved_symtab *tab)
{
    cache_file_close(tab->file);
    g_mutex_clear(&tab->lock);
    g_free(tab->symbols);
    g_free(tab->is_filled);
    g_ptr_array_unref(tab->name_lists);
    g_free(tab);
}

static const char *name_at(const struct saved_symtab *tab, uint32_t offset)
{
    for (const struct name_table *table = tab->names; table < tab->names + NAME_TABLES; table++) {
        if (offset < table->size_bytes)
            return table->start + offset;
        offset -= table->size_bytes;
    }
    return NULL;
}

static const char *const *name_list_at(struct saved_symtab *tab, uint32_t first)
{
    if (first >= tab->parts[PART_NAME_LISTS].len)
        return NULL;
    const uint32_t *offsets = &g_array_index(&tab->parts[PART_NAME_LISTS], uint32_t, first);
    size_t count = 0;
    while (offsets[count] != none)
        count++;
    const char **names = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = name_at(tab, offsets[i]);
    g_ptr_array_add(tab->name_lists, names);
    return names;
}

/* Fills in a symbol and its owner. An owner has no owner of its own. */
static const struct symbol *fill(struct saved_symtab *tab, size_t index, bool may_have_owner)
{
    const struct row *row = &g_array_index(&tab->parts[PART_ROWS], struct row, index);
    if (tab->is_filled[index])
        return &tab->symbols[index];
    bool has_owner = may_have_owner && row->owner < tab->parts[PART_ROWS].len;
    tab->symbols[index] = (struct symbol){ .addr = row->addr,
                                           .size_bytes = row->size_bytes,
                                           .name = name_at(tab, row->name),
                                           .owner = has_owner ? fill(tab, row->owner, false) : NULL,
                                           .strong_names = name_list_at(tab, row->strong_names),
                                           .is_plt = row->is_plt,
                                           .may_be_data = row->may_be_data };
    atomic_store_explicit(&tab->is_filled[index], true, memory_order_release);
    return &tab->symbols[index];
}

const struct symbol *saved_symtab_all(struct saved_symtab *tab, size_t *count)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tab->lock);
    *count = tab->parts[PART_ROWS].len;
    for (size_t i = 0; i < *count; i++)
        fill(tab, i, true);
    return tab->symbols;
}

static int compare_with_row(const void *key, const void *element)
{
    uint64_t addr = *(const uint64_t *)key;
    const struct row *row = element;
    return addr < row->addr ? -1 : addr - row->addr >= row->size_bytes;
}

const struct symbol *saved_symtab_at(struct saved_symtab *tab, uint64_t addr)
{
    const struct row *rows = (const struct row *)tab->parts[PART_ROWS].data;
    const struct row *row =
        bsearch(&addr, rows, tab->parts[PART_ROWS].len, sizeof *rows, compare_with_row);
    if (!row || tab->is_filled[row - rows])
        return row ? &tab->symbols[row - rows] : NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tab->lock);
    return fill(tab, row - rows, true);
}
