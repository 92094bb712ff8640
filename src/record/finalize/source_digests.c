#include "record/finalize/source_digests.h"

#include "base/source_text.h"

#include <sys/stat.h>

static bool is_later(const char *path, const char *other_path)
{
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 &&
           file.st_mtime > other.st_mtime;
}

void source_digests_record(struct profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->nodes->len; i++) {
        const struct node *node = PROFILE_ROW(profile->nodes, node, i);
        int32_t index = PROFILE_ROW(profile->functions, function, node->function)->module;
        if (!node->file || index == PROFILE_NONE)
            continue;
        const struct module *module = PROFILE_ROW(profile->modules, module, index);
        if (module->is_system || !g_hash_table_add(seen, (void *)node->file))
            continue;
        g_autofree char *text = source_text_read(node->file);
        g_autofree char *digest = text ? source_text_digest(text) : NULL;
        if (digest)
            profile_add(profile->sources,
                        &(struct source_file){ node->file, profile_text(profile, digest),
                                               is_later(node->file, module->path) });
    }
}
