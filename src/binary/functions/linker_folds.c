/* lld keeps the symbol of each function that it folds. gold drops the local ones, and mold drops
 * them all, so only the debug data tells what they did:
 *
 * - gold gives the entry of a folded function the survivor's address.
 * - mold sets that address to 0, but points the function's rows in the line table at the survivor.
 *   The row's line then leads back to the entry.
 *
 * Any compilation unit may have lost a function to any other, so all units are indexed at once. */
#include "binary/functions/linker_folds.h"

#include "binary/demangle.h"
#include "binary/dwarf/debug_data.h"
#include "binary/dwarf/die_name.h"

#include <dwarf.h>

/* The most DWARF that is indexed. Every run of a program from these linkers pays for the index,
 * whether or not it was linked with --icf. */
enum { MAX_INDEXED_BYTES = 64 << 20 };
/* The most lines from a function's name to the brace that opens its body. */
enum { MAX_HEAD_LINES = 12 };

struct linker_folds {
    struct binary *binary;
    GHashTable *entries; /* Maps an address to a GArray of the Dwarf_Die that begin there. */
    GStringChunk *strings;
    struct die_names *names;
};

/* The entry of a function whose code the linker has folded or discarded. */
struct removed {
    Dwarf_Die die;
    uint64_t size_bytes;
    int line;
};

static bool drops_symbols(struct binary *binary)
{
    Elf64_Shdr header;
    Elf_Scn *section = binary_section(binary, ".comment", &header);
    const Elf_Data *comment = section ? elf_getdata(section, NULL) : NULL;
    return binary_has_section(binary, ".note.gnu.gold-version") ||
           (comment && comment->d_buf &&
            memmem(comment->d_buf, comment->d_size, "mold ", strlen("mold ")));
}

static void add_entry(struct linker_folds *folds, uint64_t addr, const Dwarf_Die *die)
{
    GArray *entries = g_hash_table_lookup(folds->entries, GSIZE_TO_POINTER(addr));
    if (!entries)
        g_hash_table_insert(folds->entries, GSIZE_TO_POINTER(addr),
                            entries = g_array_new(false, false, sizeof *die));
    g_array_append_vals(entries, die, 1);
}

static void add_functions(struct linker_folds *folds, Dwarf_Die *parent, GArray *removed, int depth)
{
    Dwarf_Die die;
    for (int done = dwarf_child(parent, &die); !done; done = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        Dwarf_Addr base = 0, addr = 0, end = 0;
        if ((tag == DW_TAG_namespace || tag == DW_TAG_module) && depth < DIE_MAX_DEPTH)
            add_functions(folds, &die, removed, depth + 1);
        if (tag != DW_TAG_subprogram || dwarf_ranges(&die, 0, &base, &addr, &end) <= 0)
            continue;
        struct removed entry = { die, end - addr, 0 };
        if (addr >= sizeof(Elf64_Ehdr))
            add_entry(folds, addr, &die);
        else if (dwarf_decl_line(&die, &entry.line) == 0)
            g_array_append_val(removed, entry);
    }
}

/* `row` of the line table points at the start of `symbol`. If a removed function of the same size
 * is declared just above the row's line, this records it as folded into the symbol. */
static void match_removed(struct linker_folds *folds, const GArray *removed, Dwarf_Line *row,
                          const struct symbol *symbol)
{
    int line = 0, nearest = 0;
    dwarf_lineno(row, &line);
    const struct removed *all = (const struct removed *)removed->data, *found = NULL;
    for (const struct removed *entry = all; entry < all + removed->len; entry++) {
        Dwarf_Die die = entry->die;
        if (entry->size_bytes == symbol->size_bytes && entry->line <= line &&
            line - entry->line <= MAX_HEAD_LINES && entry->line > nearest &&
            g_strcmp0(dwarf_decl_file(&die), dwarf_linesrc(row, NULL, NULL)) == 0) {
            found = entry;
            nearest = entry->line;
        }
    }
    if (found)
        add_entry(folds, symbol->addr, &found->die);
}

static void add_unit(struct linker_folds *folds, Dwarf_Die *unit)
{
    g_autoptr(GArray) removed = g_array_new(false, false, sizeof(struct removed));
    add_functions(folds, unit, removed, 0);
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    if (removed->len == 0 || dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr addr = 0;
        bool is_end = false;
        dwarf_lineaddr(row, &addr);
        dwarf_lineendsequence(row, &is_end);
        const struct symbol *symbol = is_end ? NULL : symtab_at(symtab_of(folds->binary), addr);
        if (symbol && symbol->addr == addr)
            match_removed(folds, removed, row, symbol);
    }
}

static void *read_folds(struct binary *binary)
{
    struct linker_folds *folds = g_new(struct linker_folds, 1);
    *folds = (struct linker_folds){
        .binary = binary,
        .entries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .strings = g_string_chunk_new(4096),
    };
    folds->names = die_names_new(folds->strings);
    Dwarf *dwarf = drops_symbols(binary) ? debug_data_of(binary) : NULL;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0 &&
           dwarf_dieoffset(&die) < MAX_INDEXED_BYTES)
        add_unit(folds, &die);
    return folds;
}

static void free_folds(void *data)
{
    struct linker_folds *folds = data;
    g_hash_table_unref(folds->entries);
    die_names_free(folds->names);
    g_string_chunk_free(folds->strings);
    g_free(folds);
}

void linker_folds_find(struct binary *binary, const struct symbol *function, GPtrArray *names)
{
    static const struct binary_part part = { read_folds, free_folds };
    struct linker_folds *folds = binary_part(binary, &part);
    const GArray *entries = g_hash_table_lookup(folds->entries, GSIZE_TO_POINTER(function->addr));
    for (guint i = 0; entries && entries->len > 1 && i < entries->len; i++) {
        Dwarf_Die *die = &g_array_index(entries, Dwarf_Die, i);
        const char *name = die_name(folds->names, die);
        /* Skip the function's own entry if it has no mangled name, because it would look like
         * another function. */
        if (name && (demangle_is_mangled(name) || !die_matches_symbol(die, function->name)))
            g_ptr_array_add(names, g_strdup(name));
    }
}
