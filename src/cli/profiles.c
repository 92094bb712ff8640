#include "cli/profiles.h"

#include "base/fail.h"
#include "cli/commands.h"
#include "formats/folder.h"
#include "formats/formats.h"
#include "report/text.h"

#include <sys/stat.h>

struct candidate {
    char *name;
    struct timespec changed;
};

static bool is_snapshot(const char *name)
{
    return g_str_has_suffix(name, ".partial.tare");
}

static bool is_better(const char *name, struct timespec changed, const struct candidate *best)
{
    if (!best->name)
        return true;
    if (changed.tv_sec != best->changed.tv_sec)
        return changed.tv_sec > best->changed.tv_sec;
    if (changed.tv_nsec != best->changed.tv_nsec)
        return changed.tv_nsec > best->changed.tv_nsec;
    if (is_snapshot(name) != is_snapshot(best->name))
        return !is_snapshot(name);
    return g_strcmp0(name, best->name) > 0;
}

char *profiles_find_newest(const char *except, GError **err)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, err);
    if (!folder)
        return NULL;
    struct candidate best = { 0 };
    for (const char *name; (name = g_dir_read_name(folder));) {
        struct stat status;
        if (g_str_has_suffix(name, ".tare") && !g_str_has_suffix(name, ".old.tare") &&
            g_strcmp0(name, except) != 0 && stat(name, &status) == 0 &&
            (S_ISREG(status.st_mode) || folder_has_profiles(name)) &&
            is_better(name, status.st_mtim, &best)) {
            g_free(best.name);
            best = (struct candidate){ g_strdup(name), status.st_mtim };
        }
    }
    if (!best.name)
        return fail(err, "there is no profile in this folder; name one, or make one with "
                         "'tare run PROGRAM'");
    if (is_snapshot(best.name)) {
        g_autofree char *name = text_escape(best.name);
        fprintf(stderr, "tare: reading %s, the snapshot of a run that has not finished\n", name);
    }
    return best.name;
}

void choice_clear(struct choice *choice)
{
    char *texts[] = { choice->rank, choice->thread, choice->metric, choice->part, choice->binary };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(choice->paths);
}

struct profile *profiles_load(const struct choice *choice, struct selection *selection,
                              GError **err)
{
    struct read_options options = { .binary = choice->binary };
    *selection =
        (struct selection){ .thread = choice->thread, choice->metric, .inlines = choice->inlines };
    if (!command_parse_number("--rank", choice->rank, 0, &selection->rank, err) ||
        !command_parse_number("--part", choice->part, 1, &options.part, err))
        return NULL;
    options.part = MAX(options.part, 0);
    if (choice->paths && choice->paths[1] && tau_are_files_of_one_run(choice->paths))
        return tau_read_files(choice->paths, err);
    if (choice->paths && choice->paths[1])
        return formats_gather(choice->paths, options, err);
    g_autofree char *newest = choice->paths ? NULL : profiles_find_newest(NULL, err);
    const char *path = choice->paths ? choice->paths[0] : newest;
    return path ? formats_load(path, options, err) : NULL;
}
