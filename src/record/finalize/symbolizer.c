#include "record/finalize/symbolizer.h"

void symbolizer_init(struct symbolizer *symbolizer)
{
    *symbolizer = (struct symbolizer){
        .modules = g_array_new(false, true, sizeof(struct named_module)),
        .sites = g_array_new(false, false, sizeof(struct named_site)),
        .frames = g_array_new(false, false, sizeof(struct source_frame)),
    };
}

void symbolizer_clear(struct symbolizer *symbolizer)
{
    for (guint i = 0; i < symbolizer->modules->len; i++)
        binary_free(g_array_index(symbolizer->modules, struct named_module, i).binary);
    g_array_unref(symbolizer->modules);
    g_array_unref(symbolizer->sites);
    g_array_unref(symbolizer->frames);
}

void symbolizer_copy(struct symbolizer *symbolizer, const struct module_table *module_table,
                     const struct calltree *tree)
{
    g_array_set_size(symbolizer->modules, module_table->modules->len);
    for (guint id = 1; id < module_table->modules->len; id++) {
        const struct module_file *module = module_table->modules->pdata[id];
        struct named_module *named = &g_array_index(symbolizer->modules, struct named_module, id);
        named->module = module;
        named->counting = module->is_counted ? module->counting : NULL;
        named->not_counted = module->not_counted;
        named->is_program = module->is_program;
    }
    for (guint i = symbolizer->sites->len; i < tree->sites.count; i++) {
        uint64_t key = tree->sites.keys[i];
        struct named_site site = { calltree_site_module(key), .addr = calltree_site_addr(key) };
        g_array_append_val(symbolizer->sites, site);
    }
}

/* Nothing of an overwritten file may be touched again: it is mapped, and may have shrunk. */
static void drop_overwritten(struct symbolizer *symbolizer)
{
    for (guint id = 1; id < symbolizer->modules->len; id++) {
        struct named_module *named = &g_array_index(symbolizer->modules, struct named_module, id);
        named->was_overwritten |= named->module->binary && !module_is_intact(named->module);
    }
}

struct binary *symbolizer_binary(struct symbolizer *symbolizer, uint32_t module)
{
    struct named_module *named = &g_array_index(symbolizer->modules, struct named_module, module);
    if (!named->is_opened && named->module && named->module->binary)
        named->binary = module_open(named->module);
    named->is_opened = true;
    return named->was_overwritten ? NULL : named->binary;
}

void symbolizer_resolve(struct symbolizer *symbolizer)
{
    drop_overwritten(symbolizer);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    for (; symbolizer->resolved_sites < symbolizer->sites->len; symbolizer->resolved_sites++) {
        struct named_site *site =
            &g_array_index(symbolizer->sites, struct named_site, symbolizer->resolved_sites);
        struct binary *binary = symbolizer_binary(symbolizer, site->module);
        if (!binary)
            continue;
        const struct symbol *symbol = symtab_at(symtab_of(binary), site->addr);
        site->function = symbol && symbol->owner ? symbol->owner : symbol;
        source_frames_at(binary, site->addr, frames);
        site->first_frame = symbolizer->frames->len;
        site->frame_count = frames->len;
        g_array_append_vals(symbolizer->frames, frames->data, frames->len);
    }
}
