#include "base/fail.h"
#include "base/secrets.h"
#include "cli/commands.h"
#include "cli/pages.h"
#include "cli/profiles.h"
#include "page/page.h"

static char *default_path(const struct profile *profile)
{
    const char *name =
        profile->processes->len ? PROFILE_ROW(profile->processes, process, 0)->name : NULL;
    g_autofree char *safe = g_strdup(name && g_ascii_isalnum(*name) ? name : "profile");
    return g_strconcat(g_strcanon(safe, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._", '_'),
                       ".html", NULL);
}

static void mask_command(struct profile *profile, const char **command)
{
    g_autofree char *masked = *command ? secrets_mask_line(*command) : NULL;
    *command = profile_text(profile, masked);
}

/* Pages get passed around, and other profilers store commands as they were typed. */
static void mask_commands(struct profile *profile)
{
    for (guint i = 0; i < profile->runs->len; i++)
        mask_command(profile, &PROFILE_ROW(profile->runs, run, i)->command);
    for (guint i = 0; i < profile->processes->len; i++)
        mask_command(profile, &PROFILE_ROW(profile->processes, process, i)->command);
}

static bool write_page(const struct profile *profile, const struct page_options *options,
                       const char *chosen, GError **err)
{
    g_autofree char *path = chosen ? g_strdup(chosen) : default_path(profile);
    g_auto(AtomicFile) output = { 0 };
    if (!pages_open(&output, path, chosen, err) ||
        !page_write(output.file, profile, options, err) || !atomic_file_commit(&output, err))
        return false;
    if (!chosen)
        fprintf(stderr, "tare: wrote %s; open it in a browser\n", path);
    return true;
}

static bool html(int argc, char **argv, GError **err)
{
    g_autofree char *path = NULL;
    g_auto(GStrv) folders = NULL;
    gboolean without_source = false, without_timeline = false;
    g_auto(Choice) choice = { 0 };
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
          "The page to write, or - (default: PROGRAM.html)", "PAGE" },
        { "no-source", 0, 0, G_OPTION_ARG_NONE, &without_source, "Leave out the source code",
          NULL },
        { "source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders,
          "Also look for source files here (repeatable)", "FOLDER" },
        { "no-timeline", 0, 0, G_OPTION_ARG_NONE, &without_timeline,
          "Leave out the timeline, for a smaller page", NULL },
        CHOICE_ENTRIES(choice),
        { 0 },
    };
    if (!command_parse(
            "Writes a profile as one HTML file. The default is the newest .tare in this folder.",
            PROFILES_HELP
            "--metric, --rank and --thread choose what the page shows first; it holds all the "
            "data.\n"
            "\nExamples:\n"
            "  tare html                                 convert prog.tare to prog.html\n"
            "  tare html --no-source -o prog.html        for readers who may not see the code\n"
            "  perf script | tare html - -o perf.html    another profiler's samples\n",
            entries, argc, argv, err))
        return false;
    for (char **folder = folders; folder && *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return fail(err, "--source-dir takes a folder, which %s is not", *folder);
    struct page_options options = { .without_source = without_source,
                                    .without_timeline = without_timeline,
                                    .source_folders = folders };
    g_autoptr(Profile) profile = profiles_load(&choice, &options.opening, err);
    if (!profile)
        return false;
    mask_commands(profile);
    return write_page(profile, &options, path, err);
}

int command_html(int argc, char **argv, GError **err)
{
    return html(argc, argv, err) ? 0 : EXIT_ERROR;
}
