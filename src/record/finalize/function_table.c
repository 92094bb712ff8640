#include "record/finalize/function_table.h"

#include "binary/demangle.h"
#include "binary/functions/aliases.h"
#include "patch/counting.h"
#include "record/target/perfmap.h"

#include <inttypes.h>
#include <stdlib.h>

struct image_rows {
    bool has_module;
    int32_t module;
    struct index addrs; /* Of real functions. */
    GArray *functions;  /* By their number in addrs. */
    struct perfmap *perfmap;
};

struct functions {
    struct profile *profile;
    struct names *names;
    time_t started;
    struct image_rows *images;
    GHashTable *inlined;
};

struct functions *functions_new(struct profile *profile, struct names *names, time_t started)
{
    struct functions *functions = g_new(struct functions, 1);
    *functions =
        (struct functions){ profile, names, started, g_new0(struct image_rows, names->images->len),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    return functions;
}

static const struct named_image *named_image(const struct functions *functions, uint32_t image)
{
    return &g_array_index(functions->names->images, struct named_image, image);
}

static void note_unreadable(struct profile *profile, const struct image *image, const char *why)
{
    g_autofree char *text =
        g_strdup_printf("Names or lines are missing for %s, because %s.", image_name(image), why);
    profile_add(profile->notes, &(struct note){ "debug-data", profile_text(profile, text) });
}

static struct module describe_module(struct functions *functions, uint32_t id)
{
    struct profile *profile = functions->profile;
    const struct named_image *named = named_image(functions, id);
    struct binary *binary = names_binary(functions->names, id);
    struct module module = {
        .path = profile_text(profile, named->image->path),
        .build_id = profile_text(profile, binary ? binary_build_id(binary) : NULL),
        .is_system = image_is_of_system(named->image) && !named->is_program,
        .is_stripped = binary && symtab_is_stripped(symtab_of(binary)),
        .functions = PROFILE_NONE,
    };
    const char *problem = binary ? source_problem(binary) : NULL;
    if (!binary && named->image->binary && !named->was_overwritten)
        problem = image_why_unopened(named->image);
    if (problem || named->was_overwritten)
        note_unreadable(profile, named->image,
                        problem ? problem : "it was overwritten during the run");

    size_t count = 0;
    const struct counted_function *planned =
        named->counting ? counting_functions(named->counting, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        module.counted_functions += !planned[i].refusal;
    if (named->counting)
        module.functions = (int32_t)count;
    else
        module.not_counted = profile_text(
            profile, named->not_counted ? named->not_counted
                                        : "it was generated, or only watched from outside");
    return module;
}

static int32_t module_of(struct functions *functions, uint32_t image)
{
    struct image_rows *rows = &functions->images[image];
    if (image && !rows->has_module) {
        struct module module = describe_module(functions, image);
        rows->module = profile_add(functions->profile->modules, &module);
        rows->has_module = true;
    }
    return image ? rows->module : PROFILE_NONE;
}

static void set_symbol(struct profile *profile, struct function *function, const char *symbol)
{
    g_autofree char *name = demangle(symbol);
    function->name = profile_text(profile, name);
    function->symbol = profile_text(profile, symbol);
}

static void set_place(struct profile *profile, struct function *function, struct source_place place)
{
    function->file = profile_text(profile, place.file);
    function->line = place.line;
}

static void set_aliases(struct profile *profile, struct function *function, struct binary *binary)
{
    g_auto(GStrv) aliases = aliases_of(binary, symtab_at(symtab_of(binary), function->addr));
    g_autofree char *lines = g_strjoinv("\n", aliases);
    function->aliases = profile_text(profile, lines);
}

static int compare_planned(const void *addr, const void *planned)
{
    uint64_t left = *(const uint64_t *)addr,
             right = ((const struct counted_function *)planned)->addr;
    return (left > right) - (left < right);
}

static void set_counting(struct profile *profile, struct function *function,
                         const struct plan *plan)
{
    size_t count = 0;
    const struct counted_function *all = plan ? counting_functions(plan, &count) : NULL;
    const struct counted_function *planned =
        count ? bsearch(&function->addr, all, count, sizeof *all, compare_planned) : NULL;
    function->counted = planned && !planned->refusal;
    if (planned && planned->refusal)
        function->not_counted = profile_text(profile, counting_refusal_text(planned->refusal));
}

/* What is known of a real function before it has a row. */
struct identity {
    uint32_t image;
    uint64_t addr;
    const char *symbol;
    bool has_source;
};

static struct function describe_function(struct functions *functions, struct identity identity)
{
    static const char *const markers[] = { [SITE_CUT] = MARKER_CUT,
                                           [SITE_RECURSION] = MARKER_RECURSION,
                                           [SITE_UNSAMPLED] = MARKER_UNSAMPLED,
                                           [SITE_TARE] = MARKER_TARE,
                                           [SITE_EXIT] = MARKER_EXIT };
    struct profile *profile = functions->profile;
    struct function function = { .module = module_of(functions, identity.image),
                                 .addr = PROFILE_NONE,
                                 .aliases = profile_text(profile, "") };
    if (identity.image == 0) {
        function.kind = FUNCTION_MARKER;
        function.name = profile_text(profile, markers[identity.addr]);
        return function;
    }
    const struct named_image *named = named_image(functions, identity.image);
    function.addr = (int64_t)identity.addr;
    if (identity.symbol) {
        set_symbol(profile, &function, identity.symbol);
    } else {
        g_autofree char *name =
            g_strdup_printf("%s+0x%" PRIx64, image_name(named->image), identity.addr);
        function.name = profile_text(profile, named->image->binary ? name : named->image->path);
        function.kind = FUNCTION_UNNAMED;
    }
    if (identity.has_source) {
        struct binary *binary = names_binary(functions->names, identity.image);
        set_place(profile, &function, source_definition(binary, identity.addr));
        set_aliases(profile, &function, binary);
    }
    set_counting(profile, &function, named->counting);
    return function;
}

static int32_t function_of(struct functions *functions, struct identity identity)
{
    struct image_rows *rows = &functions->images[identity.image];
    if (!rows->functions)
        rows->functions = g_array_new(false, false, sizeof(int32_t));
    uint32_t number = index_add(&rows->addrs, identity.addr);
    if (number == rows->functions->len) {
        struct function function = describe_function(functions, identity);
        int32_t row = profile_add(functions->profile->functions, &function);
        g_array_append_val(rows->functions, row);
    }
    return g_array_index(rows->functions, int32_t, number);
}

/* Generated code without a name is one function, since its addresses mean nothing afterwards. */
static struct identity identify_generated(struct functions *functions,
                                          const struct named_site *site)
{
    struct image_rows *rows = &functions->images[site->image];
    if (!rows->perfmap)
        rows->perfmap = perfmap_read(named_image(functions, site->image)->image->generated_by,
                                     functions->started);
    const struct perfmap_entry *entry = perfmap_at(rows->perfmap, site->addr);
    return (struct identity){ site->image, entry ? entry->addr : 0, entry ? entry->name : NULL,
                              false };
}

int32_t functions_at(struct functions *functions, const struct named_site *site)
{
    struct identity identity = { .image = site->image, .addr = site->addr };
    if (site->image && !named_image(functions, site->image)->image->binary)
        identity = identify_generated(functions, site);
    else if (site->function && names_binary(functions->names, site->image))
        identity =
            (struct identity){ site->image, site->function->addr, site->function->name, true };
    return function_of(functions, identity);
}

int32_t functions_inlined(struct functions *functions, uint32_t image,
                          const struct source_frame *frame)
{
    const char *file = frame->definition.file;
    g_autofree char *key = g_strdup_printf("%u %u %s %s", image, frame->definition.line,
                                           file ? file : "", frame->inlined_name);
    void *row = NULL;
    if (!g_hash_table_lookup_extended(functions->inlined, key, NULL, &row)) {
        struct function function = { .module = module_of(functions, image),
                                     .addr = PROFILE_NONE,
                                     .kind = FUNCTION_INLINED,
                                     .aliases = profile_text(functions->profile, "") };
        set_symbol(functions->profile, &function, frame->inlined_name);
        set_place(functions->profile, &function, frame->definition);
        row = GINT_TO_POINTER(profile_add(functions->profile->functions, &function));
        g_hash_table_insert(functions->inlined, g_steal_pointer(&key), row);
    }
    return GPOINTER_TO_INT(row);
}

static void add_refused(struct functions *functions, uint32_t image, const struct plan *plan)
{
    struct binary *binary = names_binary(functions->names, image);
    size_t count = 0;
    const struct counted_function *planned = counting_functions(plan, &count);
    for (size_t i = 0; i < count; i++) {
        if (!planned[i].refusal)
            continue;
        const struct symbol *symbol = binary ? symtab_at(symtab_of(binary), planned[i].addr) : NULL;
        function_of(functions, (struct identity){ image, planned[i].addr,
                                                  symbol ? symbol->name : NULL, false });
    }
}

void functions_finish(struct functions *functions)
{
    for (uint32_t image = 0; image < functions->names->images->len; image++) {
        const struct named_image *named = named_image(functions, image);
        if (named->image &&
            (named->counting || (named->is_program && !image_is_of_system(named->image))))
            module_of(functions, image);
        if (named->counting)
            add_refused(functions, image, named->counting);
        struct image_rows *rows = &functions->images[image];
        index_clear(&rows->addrs);
        g_clear_pointer(&rows->functions, g_array_unref);
        perfmap_free(rows->perfmap);
    }
    g_hash_table_unref(functions->inlined);
    g_free(functions->images);
    g_free(functions);
}
