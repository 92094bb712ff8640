/* jit_symbol_source: names generated code by the perf map that its compiler has written. */
#include "record/finalize/symbol_source.h"
#include "record/target/perfmap.h"

static bool serves(const struct module_file *module)
{
    return !module->binary;
}

static void *open_map(const struct module_file *module, time_t started)
{
    return perfmap_read(module->generated_by, started);
}

/* All generated code without a name is one function, since its addresses mean nothing afterwards.
 */
static void resolve(void *map, struct named_site *site, GArray *frames)
{
    const struct perfmap_entry *entry = perfmap_at(map, site->addr);
    site->has_function = true;
    site->function_addr = entry ? entry->addr : 0;
    site->symbol = entry ? entry->name : NULL;
    g_array_set_size(frames, 0);
}

static void close_map(void *map)
{
    perfmap_free(map);
}

const struct symbol_source jit_symbol_source = {
    .serves = serves,
    .is_changing = true,
    .open = open_map,
    .resolve = resolve,
    .close = close_map,
};
