#include "statics/inputs.h"

#include "base/fail.h"
#include "statics/jvm/jvm.h"
#include "statics/link/linker.h"
#include "statics/link/object_file.h"
#include "statics/native/native.h"
#include "statics/suspects.h"

/* A pattern such as libz.so* names one file several times. */
static bool is_repeat(const char *path, GHashTable *seen)
{
    char *real = realpath(path, NULL);
    return real && !g_hash_table_add(seen, real);
}

/* Audits JVM code at once, and adds native code to `set`. Objects and archives become one module,
 * as they would when linked. */
static bool read_files(char *const *paths, struct module_set *set, struct audit *audit,
                       GError **err)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (; *paths; paths++) {
        g_autofree char *found =
            g_file_test(*paths, G_FILE_TEST_EXISTS) ? NULL : g_find_program_in_path(*paths);
        const char *path = found ? found : *paths;
        if (is_repeat(path, seen))
            continue;
        if (object_files_recognise(path))
            g_ptr_array_add(objects, g_strdup(path));
        else if (jvm_recognises(path) ? !jvm_audit(path, audit, err)
                                      : !module_set_add(set, path, err))
            return false;
    }
    if (objects->len == 0)
        return true;
    g_ptr_array_add(objects, NULL);
    struct linkage *linkage = linker_join((const char *const *)objects->pdata, err);
    if (linkage)
        module_set_add_objects(set, linkage);
    return linkage;
}

static void note_match(const struct linked_module *module, enum module_match match,
                       struct audit *audit)
{
    const char *path = binary_path(module_binary(module));
    if (match == MATCH_ABSENT && module->role == MODULE_NAMED)
        audit_note(audit, "%s is not among the modules of the profile.", path);
    else if (match == MATCH_ABSENT)
        audit_note(audit, "The profile has no samples or calls in the library %s.", path);
    else if (match == MATCH_OTHER_BUILD)
        audit_note(audit,
                   "The profile is of another build of %s, so its functions were matched by "
                   "name, and more threads may have run them.",
                   path);
}

static bool match_modules(const struct module_set *set, const struct profile *profile,
                          struct runners *runners, struct audit *audit, GError **err)
{
    const char *absent = NULL;
    bool has_named = false;
    for (guint i = 0; i < set->modules->len && profile->modules->len > 0; i++) {
        const struct linked_module *module = set->modules->pdata[i];
        if (!module->linkage->is_linked)
            continue;
        struct binary *binary = module_binary(module);
        enum module_match match =
            runners_add_module(runners, binary_path(binary), binary_build_id(binary));
        if (module->role != MODULE_CONTEXT)
            note_match(module, match, audit);
        has_named |= module->role == MODULE_NAMED && match != MATCH_ABSENT;
        absent = absent ? absent : binary_path(binary);
    }
    return has_named || !absent || fail(err, "%s is not among the modules of that profile", absent);
}

static void note_missing_libraries(struct audit *audit)
{
    for (guint i = 0; i < audit->libraries->len; i++) {
        const struct audit_library *library =
            &g_array_index(audit->libraries, struct audit_library, i);
        if (library->status == LIBRARY_NOT_FOUND)
            audit_note(audit,
                       "The library %s was not found, so it is not audited. Name its file too%s.",
                       library->path ? library->path : library->name,
                       library->path ? "" : ", or set LD_LIBRARY_PATH");
        else if (library->status == LIBRARY_UNREADABLE)
            audit_note(audit, "The library %s is not audited: %s.", library->name,
                       library->problem);
    }
}

static bool is_from_toolchain(const struct audit_entry *entry, G_GNUC_UNUSED void *data)
{
    return entry->is_from_toolchain;
}

struct audit *audit_inputs(const struct audit_request *request, GError **err)
{
    g_autoptr(Audit) audit = audit_new();
    g_autoptr(ModuleSet) set = module_set_new();
    if (!read_files(request->paths, set, audit, err))
        return NULL;
    const struct profile *profile = request->profile;
    g_autoptr(Runners) runners = profile ? runners_new(profile) : NULL;
    module_set_connect(set, (struct library_options){ request->adds_libraries, profile, runners },
                       audit);
    if (profile && !match_modules(set, profile, runners, audit, err))
        return NULL;
    native_audit(set, runners, audit);
    if (!request->keeps_toolchain_objects)
        audit_drop(audit, is_from_toolchain, NULL);
    if (profile)
        suspects_find(audit, runners);
    note_missing_libraries(audit);
    audit_sort(audit);
    return g_steal_pointer(&audit);
}
