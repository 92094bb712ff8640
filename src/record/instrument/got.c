#include "record/instrument/got.h"

#include "binary/elf/elf_symbols.h"

#include <gelf.h>

static bool imports(struct binary *binary, const char *wanted)
{
    const struct symbol_table *symbols = symbol_table_dynamic(binary);
    for (size_t i = 0; i < symbols->count; i++)
        if (symbols->entries[i].st_shndx == SHN_UNDEF &&
            g_strcmp0(symbol_table_name(symbols, i), wanted) == 0)
            return true;
    return false;
}

/* A lazily bound GOT is always writable, so the runtime may see no system call before a change. But
 * code that rewrites a GOT must find it, and must be able to unprotect one that is read-only. */
bool got_may_be_rewritten(const GArray *regions)
{
    static const char *const means[] = { "mprotect", "dlinfo", "dl_iterate_phdr", "_r_debug" };
    for (guint i = 0; i < regions->len; i++) {
        const struct region *region = &g_array_index(regions, struct region, i);
        const struct module_file *module = region->module;
        if (region->plan || module->is_runtime ||
            (module_is_of_system(module) && !module->is_program))
            continue;
        for (size_t j = 0; j < G_N_ELEMENTS(means); j++)
            if (imports(module->binary, means[j]))
                return true;
    }
    return false;
}

void got_find(const struct region *mapping, uint64_t *start, uint64_t *end)
{
    Elf *elf = binary_elf(mapping->module->binary);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || !g_str_has_prefix(name, ".got"))
            continue;
        uint64_t addr = mapping->bias + header.sh_addr;
        *start = *end ? MIN(*start, addr) : addr;
        *end = MAX(*end, addr + header.sh_size);
    }
}
