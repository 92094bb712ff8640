#include "statics/link/module_set.h"

#include "base/system_module.h"

#include <string.h>

struct loader {
    struct module_set *set;
    struct library_options options;
    struct audit *audit;
    GPtrArray *profiled; /* The profile's modules that ran together with a named file. */
    bool is_profiled_build;
    guint connected_count; /* The modules before this one have had their libraries added. */
    bool lacks_own_library;
};

static void free_module(void *data)
{
    struct linked_module *module = data;
    if (module->linkage->is_linked)
        dynamic_info_clear(&module->dynamic);
    g_ptr_array_unref(module->needed);
    g_ptr_array_unref(module->scope);
    g_hash_table_unref(module->exports);
    linkage_free(module->linkage);
    free(module->resolved_path);
    g_free(module);
}

struct module_set *module_set_new(void)
{
    struct module_set *set = g_new(struct module_set, 1);
    set->modules = g_ptr_array_new_with_free_func(free_module);
    return set;
}

void module_set_free(struct module_set *set)
{
    g_ptr_array_unref(set->modules);
    g_free(set);
}

/* A program's copy of a library's variable is left out: the variable is still the library's. */
static void read_exports(struct linked_module *module)
{
    const struct symbol_table *table = symbol_table_dynamic(module_binary(module));
    for (size_t i = 0; i < table->count; i++) {
        const unaligned_symbol *symbol = &table->entries[i];
        const char *name = symbol_table_name(table, i);
        if (name && symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
            !symbol_table_is_old_version(table, i) &&
            !interner_find(&module->linkage->copies, symbol->st_value, &(uint32_t){ 0 }))
            g_hash_table_insert(module->exports, (char *)name, (void *)symbol);
    }
}

static struct linked_module *add(struct module_set *set, struct linkage *linkage,
                                 enum module_role role)
{
    struct linked_module *module = g_new(struct linked_module, 1);
    *module = (struct linked_module){
        .linkage = linkage,
        .role = role,
        .number = set->modules->len,
        .needed = g_ptr_array_new(),
        .scope = g_ptr_array_new(),
        .exports = g_hash_table_new(g_str_hash, g_str_equal),
    };
    g_ptr_array_add(set->modules, module);
    if (linkage->is_linked) {
        module->resolved_path = realpath(binary_path(module_binary(module)), NULL);
        module->dynamic = dynamic_info_read(module_binary(module));
        read_exports(module);
    }
    return module;
}

bool module_set_add(struct module_set *set, const char *path, GError **err)
{
    struct linkage *linkage = linkage_open(path, err);
    return linkage && add(set, linkage, MODULE_NAMED);
}

void module_set_add_objects(struct module_set *set, struct linkage *linkage)
{
    add(set, linkage, MODULE_NAMED);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool answers_to(const char *path, const char *soname, const char *name)
{
    return g_strcmp0(soname, name) == 0 || (path && g_str_equal(base_name(path), base_name(name)));
}

static struct linked_module *find_by_name(const struct module_set *set, const char *name,
                                          enum module_role last_role)
{
    for (guint i = 0; i < set->modules->len; i++) {
        struct linked_module *module = set->modules->pdata[i];
        if (module->role <= last_role && !module->dynamic.is_program &&
            answers_to(module->resolved_path, module->dynamic.soname, name))
            return module;
    }
    return NULL;
}

static struct linked_module *find_by_path(const struct module_set *set, const char *path)
{
    for (guint i = 0; i < set->modules->len; i++) {
        struct linked_module *module = set->modules->pdata[i];
        if (g_strcmp0(module->resolved_path, path) == 0)
            return module;
    }
    return NULL;
}

/* The run may have had another LD_LIBRARY_PATH than the audit has. */
static char *find_in_profile(const struct loader *loader, const char *name)
{
    for (guint i = 0; i < loader->profiled->len; i++) {
        const char *path = ((const struct module *)loader->profiled->pdata[i])->path;
        g_autoptr(Binary) binary = binary_open(path, NULL);
        if (!binary)
            continue;
        struct dynamic_info info = dynamic_info_read(binary);
        g_autofree char *link_path = g_build_filename(path, "..", base_name(name), NULL);
        g_autofree char *link = g_canonicalize_filename(link_path, NULL);
        g_autofree char *target = realpath(link, NULL);
        bool is_it = answers_to(path, info.soname, name) || g_strcmp0(target, path) == 0;
        dynamic_info_clear(&info);
        if (is_it)
            return g_strdup(path);
    }
    return NULL;
}

static char *find_file(const struct loader *loader, const struct linked_module *user,
                       const char *name)
{
    char *path = loader->is_profiled_build ? find_in_profile(loader, name) : NULL;
    if (!path)
        path = library_search(&user->dynamic, name);
    return path ? path : find_in_profile(loader, name);
}

/* Returns NULL if the library is not to be audited, or cannot be. `path` is NULL if it was not
 * found. */
static struct linked_module *load(struct loader *loader, const char *name, const char *path,
                                  enum module_role role)
{
    struct audit_library library = { .name = name, .path = path };
    g_autoptr(GError) error = NULL;
    struct linkage *linkage = NULL;
    if (path && is_system_module(path))
        library.status = LIBRARY_SYSTEM;
    else if (!loader->options.adds_libraries)
        library.status = LIBRARY_SKIPPED;
    else if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        library.status = LIBRARY_NOT_FOUND;
    else if (!(linkage = linkage_open(path, &error)))
        library.status = LIBRARY_UNREADABLE;
    library.problem = error ? error->message : NULL;
    loader->lacks_own_library |= !linkage && library.status != LIBRARY_SYSTEM;
    if (role != MODULE_CONTEXT)
        audit_add_library(loader->audit, &library);
    return linkage ? add(loader->set, linkage, role) : NULL;
}

static void add_needed(struct loader *loader, struct linked_module *user, const char *name)
{
    struct linked_module *module = find_by_name(loader->set, name, MODULE_NAMED);
    g_autofree char *path = module ? NULL : find_file(loader, user, name);
    /* The loader would also use a library that is loaded already, wherever it came from. */
    if (!module)
        module = path ? find_by_path(loader->set, path)
                      : find_by_name(loader->set, name, MODULE_CONTEXT);
    if (!module) {
        module = load(loader, name, path, MAX(user->role, MODULE_LIBRARY));
        if (module)
            module->dynamic.loaded_by = &user->dynamic;
    }
    if (module)
        g_ptr_array_add(user->needed, module);
}

static void add_all_needed(struct loader *loader)
{
    for (; loader->connected_count < loader->set->modules->len; loader->connected_count++) {
        struct linked_module *user = loader->set->modules->pdata[loader->connected_count];
        for (guint i = 0; user->linkage->is_linked && i < user->dynamic.needed->len; i++)
            add_needed(loader, user, user->dynamic.needed->pdata[i]);
    }
}

static bool is_file_of(const struct module *profiled, const struct linked_module *module)
{
    return module->linkage->is_linked &&
           module_is_file(profiled, binary_path(module_binary(module)),
                          binary_build_id(module_binary(module)));
}

static void find_profiled(struct loader *loader)
{
    const GArray *modules = loader->options.profile->modules;
    g_autofree bool *is_named = g_new0(bool, modules->len);
    bool has_named = false;
    for (guint i = 0; i < modules->len; i++) {
        const struct module *profiled = PROFILE_ROW(modules, module, i);
        for (guint j = 0; j < loader->set->modules->len; j++) {
            const struct linked_module *module = loader->set->modules->pdata[j];
            if (!is_file_of(profiled, module))
                continue;
            is_named[i] = has_named = true;
            loader->is_profiled_build |=
                g_strcmp0(profiled->build_id, binary_build_id(module_binary(module))) == 0;
        }
    }
    g_autofree bool *is_companion = runners_find_companions(loader->options.runners, is_named);
    for (guint i = 0; has_named && i < modules->len; i++) {
        const struct module *profiled = PROFILE_ROW(modules, module, i);
        if (is_companion[i] && !is_named[i] && profiled->path && *profiled->path == '/')
            g_ptr_array_add(loader->profiled, (void *)profiled);
    }
}

static bool is_in_set(const struct module_set *set, const struct module *profiled)
{
    for (guint i = 0; i < set->modules->len; i++) {
        const struct linked_module *module = set->modules->pdata[i];
        /* Two plugins may have one file name. Another build of a needed library may too. */
        if (is_file_of(profiled, module) &&
            (module->role == MODULE_NAMED || module->dynamic.loaded_by ||
             g_strcmp0(module->resolved_path, profiled->path) == 0))
            return true;
    }
    return false;
}

static bool is_program_file(const char *path)
{
    g_autoptr(Binary) binary = binary_open(path, NULL);
    if (!binary)
        return false;
    struct dynamic_info info = dynamic_info_read(binary);
    dynamic_info_clear(&info);
    return info.is_program;
}

/* What the profile knows beyond the needed libraries was loaded with dlopen or LD_PRELOAD. */
static void add_profiled(struct loader *loader)
{
    bool names_program = false;
    for (guint i = 0; i < loader->set->modules->len; i++)
        names_program |=
            ((struct linked_module *)loader->set->modules->pdata[i])->dynamic.is_program;
    for (guint i = 0; i < loader->profiled->len; i++) {
        const struct module *profiled = loader->profiled->pdata[i];
        if (is_in_set(loader->set, profiled) || is_system_module(profiled->path) ||
            (names_program && is_program_file(profiled->path)))
            continue;
        load(loader, base_name(profiled->path), profiled->path,
             names_program ? MODULE_LIBRARY : MODULE_CONTEXT);
    }
    add_all_needed(loader);
}

/* Appends the module and then its libraries, breadth first, as the loader orders them. */
static void extend_scope(GPtrArray *scope, struct linked_module *module)
{
    guint first = scope->len;
    if (!g_ptr_array_find(scope, module, NULL))
        g_ptr_array_add(scope, module);
    for (guint i = first; i < scope->len; i++) {
        const GPtrArray *needed = ((struct linked_module *)scope->pdata[i])->needed;
        for (guint j = 0; j < needed->len; j++)
            if (!g_ptr_array_find(scope, needed->pdata[j], NULL))
                g_ptr_array_add(scope, needed->pdata[j]);
    }
}

/* Gives `root` and those of its libraries that have no scope yet the scope of `root`. */
static void share_scope(struct linked_module *root, struct linked_module *program,
                        bool has_known_users)
{
    if (program)
        extend_scope(root->scope, program);
    extend_scope(root->scope, root);
    for (guint i = 0; i < root->scope->len; i++) {
        struct linked_module *module = root->scope->pdata[i];
        module->has_known_users |= has_known_users;
        if (module->scope->len == 0)
            g_ptr_array_extend(module->scope, root->scope, NULL, NULL);
    }
}

/* A library that no program needs is taken for a plugin of the first program. */
static void set_scopes(const struct loader *loader)
{
    const GPtrArray *modules = loader->set->modules;
    struct linked_module *program = NULL;
    for (guint i = 0; i < modules->len; i++) {
        struct linked_module *module = modules->pdata[i];
        if (!module->dynamic.is_program || module->scope->len > 0)
            continue;
        share_scope(module, NULL, !loader->lacks_own_library);
        program = program ? program : module;
    }
    for (guint i = 0; i < modules->len; i++) {
        struct linked_module *module = modules->pdata[i];
        if (module->scope->len == 0 && module->linkage->is_linked)
            share_scope(module, program, false);
    }
}

void module_set_connect(struct module_set *set, struct library_options options, struct audit *audit)
{
    g_autoptr(GPtrArray) profiled = g_ptr_array_new();
    struct loader loader = { .set = set, .options = options, .audit = audit, .profiled = profiled };
    if (options.profile)
        find_profiled(&loader);
    add_all_needed(&loader);
    add_profiled(&loader);
    set_scopes(&loader);
    for (guint i = 0; i < set->modules->len; i++)
        audit->includes_libraries |=
            options.adds_libraries &&
            ((struct linked_module *)set->modules->pdata[i])->linkage->is_linked;
}

const struct linked_module *module_set_resolve(const struct linked_module *user, const char *name,
                                               const unaligned_symbol **symbol)
{
    *symbol = g_hash_table_lookup(user->exports, name);
    if (*symbol &&
        (user->dynamic.is_symbolic || ELF64_ST_VISIBILITY((*symbol)->st_other) != STV_DEFAULT))
        return user;
    for (guint i = 0; i < user->scope->len; i++) {
        const struct linked_module *module = user->scope->pdata[i];
        if ((*symbol = g_hash_table_lookup(module->exports, name)))
            return module;
    }
    return NULL;
}
