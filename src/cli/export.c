#include "base/fail.h"
#include "base/replacement.h"
#include "cli/commands.h"
#include "cli/profiles.h"
#include "formats/formats.h"
#include "report/trust.h"

static char *describe_formats_and_examples(void)
{
    GString *text = g_string_new("Formats:\n");
    for (const struct format *format = formats; format->name; format++)
        g_string_append_printf(text, "  %-11s %s\n", format->name, format->purpose);
    g_string_append(text, "\nExample:\n"
                          "  tare run --timeline ./prog\n"
                          "  tare export prog.tare --to perfetto -o prog.json\n");
    return g_string_free(text, false);
}

static bool write_file(const struct format *format, const struct profile *profile, const char *path,
                       GError **err)
{
    if (g_str_has_suffix(path, ".tare"))
        return fail(err, "%s is named like a profile, so tare will not export to it", path);
    g_auto(Replacement) output = { 0 };
    if (g_str_equal(path, "-"))
        output = (struct replacement){ stdout, .path = "the standard output" };
    else if (!replacement_open(&output, path, err))
        return false;
    if (!format->write(output.file, profile, err)) {
        g_prefix_error(err, "cannot export the profile: ");
        return false;
    }
    trust_print_timeline(stderr, profile);
    return replacement_commit(&output, err);
}

static bool export(int argc, char **argv, GError **err)
{
    g_autofree char *name = NULL, *output = NULL;
    g_auto(GStrv) paths = NULL;
    const GOptionEntry entries[] = {
        { "to", 0, 0, G_OPTION_ARG_FILENAME, &name, "One of the formats below", "FORMAT" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write, or -", "PATH" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, NULL, "[PROFILE]" },
        { 0 },
    };
    g_autofree char *description = describe_formats_and_examples();
    if (!command_parse("Writes a profile for another tool: by default, the newest .tare here.",
                       description, entries, argc, argv, err))
        return false;
    if (paths && paths[1])
        return fail(err, "an export reads one profile, and %u were given", g_strv_length(paths));
    const struct format *format = formats_find(name, err);
    if (!format)
        return false;
    if (!output || !*output)
        return fail(err, "name the file to write with -o, or give -o - for standard output");
    g_autoptr(Profile) profile = profiles_load(paths ? paths[0] : NULL, err);
    return profile && write_file(format, profile, output, err);
}

int command_export(int argc, char **argv, GError **err)
{
    return export(argc, argv, err) ? 0 : EXIT_ERROR;
}
