#include "base/fail.h"
#include "cli/commands.h"
#include "cli/profiles.h"
#include "record/output.h"
#include "report/text/text.h"

static void tell_what_is_left_out(const struct profile *profile)
{
    struct style style = style_for(stderr);
    for (guint i = 0; i < profile->notes->len; i++) {
        const struct note *note = PROFILE_ROW(profile->notes, note, i);
        if (g_str_equal(note->topic, "unreadable-file") || g_str_equal(note->topic, "earlier-jobs"))
            text_print_wrapped(stderr, &style, note->text);
    }
}

static bool merge(int argc, char **argv, GError **err)
{
    g_autofree char *path = NULL;
    g_auto(Choice) choice = { 0 };
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The .tare file to write", "FILE" },
        { "part", 0, 0, G_OPTION_ARG_FILENAME, &choice.part,
          "Read the Nth profile in a text file, or the Nth job in a folder", "N" },
        { "binary", 0, 0, G_OPTION_ARG_FILENAME, &choice.binary,
          "The program that a gmon.out belongs to", "FILE" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &choice.paths, NULL,
          "PROFILE..." },
        { 0 },
    };
    if (!command_parse(
            "Merges many ranks or runs into one file, without losing any of their data.",
            PROFILES_HELP
            "The ranks of one job add up, and reports give the mean of different jobs or runs.\n"
            "Merging in steps gives the same result as merging all at once.\n"
            "\nExamples:\n"
            "  tare merge job -o job.tare                   a job's folder, to send or to keep\n"
            "  tare merge node1.tare node2.tare -o a.tare   one step of a larger merge\n"
            "  tare merge monday.tare tuesday.tare -o both.tare\n",
            entries, argc, argv, err))
        return false;
    if (!choice.paths || !path)
        return fail(err, "name the profiles and a file, as in 'tare merge job -o job.tare'");
    if (g_str_equal(path, "-"))
        return fail(err, "a .tare file cannot go to standard output; name a file with -o");
    g_autoptr(Output) output = output_new(path, path, err);
    g_autoptr(Profile) profile =
        output ? profiles_load(&choice, &(struct selection){ 0 }, err) : NULL;
    if (!profile)
        return false;
    tell_what_is_left_out(profile);
    return output_save(output, profile, err);
}

int command_merge(int argc, char **argv, GError **err)
{
    return merge(argc, argv, err) ? 0 : EXIT_ERROR;
}
