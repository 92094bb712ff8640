#include "statics/link/variables.h"

#include "binary/addresses.h"
#include "binary/demangle.h"
#include "binary/elf/elf_symbols.h"
#include "statics/link/variable_dies.h"

/* Removes the suffixes with which compilers number statics of one name, clones and pieces, as in
 * count.0, count.lto_priv.0 and count.llvm.1234. */
static void drop_numbers(char *symbol)
{
    for (char *dot = NULL; (dot = strrchr(symbol, '.')) && dot > symbol;) {
        const char *last = dot + 1;
        if (last[strspn(last, "0123456789")] != '\0' &&
            !g_strv_contains((const char *[]){ "lto_priv", "llvm", "__uniq", NULL }, last))
            break;
        *dot = '\0';
    }
}

char *variable_name(const char *symbol)
{
    g_autofree char *bare = g_strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0);
    drop_numbers(bare);
    g_autofree char *demangled = demangle(bare);
    GString *name = g_string_new(demangled);
    g_string_replace(name, "[abi:cxx11]", "", 0);
    /* Clang names a C function's static "function.name". */
    if (g_str_equal(demangled, bare) && bare[0] != '.' && strchr(bare, '.') == strrchr(bare, '.'))
        g_string_replace(name, ".", "::", 1);
    return g_string_free(name, false);
}

static bool is_variable(const unaligned_symbol *entry)
{
    int type = ELF64_ST_TYPE(entry->st_info);
    if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS || entry->st_size == 0)
        return false;
    return type == STT_OBJECT || type == STT_COMMON || type == STT_TLS;
}

static void add_symbols(struct variables *variables, struct binary *binary)
{
    struct binary *debug_file = binary_debug_file(binary);
    struct symbol_table table = symbol_table_full(binary);
    if (debug_file && symbol_table_full(debug_file).count > table.count)
        table = symbol_table_full(debug_file);
    if (table.count < symbol_table_dynamic(binary)->count) {
        table = *symbol_table_dynamic(binary);
        variables->is_stripped = true;
    }
    bool is_in_crt = false;
    for (size_t i = 0; i < table.count; i++) {
        const unaligned_symbol *entry = &table.entries[i];
        const char *symbol = symbol_table_name(&table, i);
        int type = ELF64_ST_TYPE(entry->st_info);
        if (type == STT_FILE || ELF64_ST_BIND(entry->st_info) != STB_LOCAL)
            is_in_crt = type == STT_FILE && g_strcmp0(symbol, "crtstuff.c") == 0;
        if (!symbol || !is_variable(entry))
            continue;
        g_autofree char *name = variable_name(symbol);
        struct static_variable variable = {
            .addr = entry->st_value + (type == STT_TLS ? LINKAGE_TLS_ADDR : 0),
            .size_bytes = entry->st_size,
            .symbol = symbol,
            .name = g_string_chunk_insert(variables->strings, name),
            .binary = binary,
            .is_from_crt = is_in_crt,
        };
        g_array_append_val(variables->all, variable);
    }
}

struct variables *variables_read(const struct linkage *linkage)
{
    struct variables *variables = g_new0(struct variables, 1);
    variables->all = g_array_new(false, false, sizeof(struct static_variable));
    variables->strings = g_string_chunk_new(1 << 16);
    for (guint i = 0; i < linkage->binaries->len; i++)
        add_symbols(variables, linkage->binaries->pdata[i]);
    addresses_sort(variables->all);
    for (guint i = 0; i < linkage->binaries->len; i++)
        variable_dies_describe(variables->all, variables->strings, linkage->binaries->pdata[i]);
    return variables;
}

void variables_free(struct variables *variables)
{
    g_array_unref(variables->all);
    g_string_chunk_free(variables->strings);
    g_free(variables);
}
