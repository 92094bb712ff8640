/* module_set: the programs and shared libraries of one audit, and which of them supplies each
 * symbol that another imports. It starts with the files that the user has named, and grows by
 * their own libraries: those outside the system's folders. */
#pragma once

#include "binary/elf/elf_symbols.h"
#include "statics/audit.h"
#include "statics/link/library_search.h"
#include "statics/link/linkage.h"
#include "statics/runners.h"

enum module_role {
    MODULE_NAMED,   /* The user has named it. */
    MODULE_LIBRARY, /* A named file needs it, or loaded it during the profiled run. */
    MODULE_CONTEXT, /* It used a named library in the profiled run. Its variables are not listed. */
};

struct linked_module {
    struct linkage *linkage;
    enum module_role role;
    guint number; /* Its index in the set. */
    char *resolved_path;
    struct dynamic_info dynamic;
    GPtrArray *needed;   /* The modules that its needed libraries turned out to be. */
    GPtrArray *scope;    /* The modules in which its symbols are looked up, in order. */
    GHashTable *exports; /* Maps a name to its unaligned_symbol. */
    /* It is a program or is loaded with one, and none of that program's own libraries is missing.
     * So, dlsym aside, the set holds every caller of its functions. */
    bool has_known_users;
};

typedef struct module_set {
    GPtrArray *modules;
} ModuleSet;

struct module_set *module_set_new(void);
void module_set_free(struct module_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModuleSet, module_set_free)

/* Adds a file that the user has named. */
bool module_set_add(struct module_set *set, const char *path, GError **err);
/* Adds objects and archives that are joined already, and takes over `linkage`. */
void module_set_add_objects(struct module_set *set, struct linkage *linkage);

struct library_options {
    bool adds_libraries;           /* If not, only the named files are connected. */
    const struct profile *profile; /* It tells of libraries loaded with dlopen. May be NULL. */
    const struct runners *runners; /* Those of the profile. */
};

/* Call this once, after adding the named files. It lists in the audit each library that it meets,
 * with the reason if that is not audited. */
void module_set_connect(struct module_set *set, struct library_options options,
                        struct audit *audit);

/* Returns the module whose definition of `name` the loader would give to `user`, and sets `symbol`
 * to that definition. Returns NULL if no module of the set has one. */
const struct linked_module *module_set_resolve(const struct linked_module *user, const char *name,
                                               const unaligned_symbol **symbol);

static inline struct binary *module_binary(const struct linked_module *module)
{
    return module->linkage->binaries->pdata[0];
}
