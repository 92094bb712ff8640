#include "base/fail.h"
#include "cli/commands.h"
#include "cli/profiles.h"
#include "statics/baseline.h"
#include "statics/inputs.h"
#include "statics/report/print.h"

static const char description[] =
    "A FILE is a program, shared library, object or archive; or a class file, jar or folder of\n"
    "classes. A program's own libraries, those outside the system's folders, are audited too.\n"
    "A CLASS is mutable, reference, atomic, lock, thread-local or constant.\n"
    "\nExamples:\n"
    "  tare statics ./prog                                 its state, and who writes it\n"
    "  tare statics ./prog --profile prog.tare             suspects for races come first\n"
    "  tare statics ./prog --filter 'libcsv*'              only that library's state\n"
    "  tare statics ./prog --write-baseline statics.txt    a list to review and comment\n"
    "  tare statics ./prog --fail-on-new statics.txt       in CI: exit 1 on new state\n"
    "\nThis is an audit, not a race detector: writes through pointers are missed.\n";

static const struct output {
    const char *name;
    void (*print)(FILE *out, const struct audit *audit, struct statics_view view);
} outputs[] = {
    { "text", statics_print_text },
    { "json", statics_print_json },
    { "csv", statics_print_csv },
};

typedef struct options {
    char *format, *profile, *baseline, *gate, *written;
    char **classes, **filters, **paths;
    gboolean all, no_libraries;
    const struct output *output;
    struct statics_view view;
} Options;

static void options_clear(struct options *options)
{
    char *texts[] = { options->format, options->profile, options->baseline, options->gate,
                      options->written };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->classes);
    g_strfreev(options->filters);
    g_strfreev(options->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool choose_view(struct options *o, GError **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (g_str_equal(o->format ? o->format : "text", outputs[i].name))
            o->output = &outputs[i];
    if (!o->output)
        return fail(err, "there is no format '%s'; choose text, json or csv", o->format);
    for (char **name = o->classes; name && *name; name++) {
        enum audit_class class = 0;
        while (class < AUDIT_CLASSES && !g_str_equal(*name, audit_class_name(class)))
            class ++;
        if (class == AUDIT_CLASSES)
            return fail(err, "there is no class '%s'; see 'tare statics --help'", *name);
        o->view.classes |= 1U << class;
    }
    bool is_brief = o->output == outputs && !o->all;
    if (!o->classes)
        o->view.classes = is_brief ? ~(1U << AUDIT_CONSTANT) : ~0U;
    o->view.only_new = is_brief && o->gate;
    o->view.shows_all = o->all;
    return true;
}

static bool parse(struct options *o, int argc, char **argv, GError **err)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        { "profile", 0, 0, text, &o->profile, "Count the threads that ran each writer", "FILE" },
        { "format", 0, 0, text, &o->format, "text (default), json or csv", "FORMAT" },
        { "class", 0, 0, list, &o->classes, "Only this class (repeatable)", "CLASS" },
        { "filter", 0, 0, list, &o->filters,
          "Only these variables, or those of these writers, files or modules (repeatable)",
          "GLOB" },
        { "no-libraries", 0, 0, G_OPTION_ARG_NONE, &o->no_libraries,
          "Only the named files, without their libraries", NULL },
        { "all", 0, 0, G_OPTION_ARG_NONE, &o->all,
          "Also constants, the toolchain's objects and every write", NULL },
        { "baseline", 0, 0, text, &o->baseline, "Show a baseline's comments, and mark what is new",
          "FILE" },
        { "fail-on-new", 0, 0, text, &o->gate, "Exit 1 if there is state that the baseline lacks",
          "BASELINE" },
        { "write-baseline", 0, 0, text, &o->written,
          "Start or update a baseline, keeping its comments", "FILE" },
        { G_OPTION_REMAINING, 0, 0, list, &o->paths, NULL, "FILE..." },
        { 0 },
    };
    if (!command_parse("Lists the static state of a program, and the code that writes it.",
                       description, entries, argc, argv, err))
        return false;
    if (!o->paths)
        return fail(err, "name a program, library or jar, as in 'tare statics ./prog'");
    if (o->baseline && o->gate)
        return fail(err, "give only one of --baseline and --fail-on-new; the latter also shows the "
                         "baseline's comments");
    return choose_view(o, err);
}

static struct audit *make_audit(const struct options *o, GError **err)
{
    struct selection selection;
    g_autoptr(Profile) profile =
        o->profile ? profiles_load(&(struct choice){ .paths = (char *[]){ o->profile, NULL } },
                                   &selection, err)
                   : NULL;
    if (o->profile && !profile)
        return NULL;
    struct audit_request request = { .paths = o->paths,
                                     .profile = profile,
                                     .adds_libraries = !o->no_libraries,
                                     .keeps_toolchain_objects = o->all };
    return audit_inputs(&request, err);
}

static bool update_baseline(const char *path, const struct audit *audit, GError **err)
{
    g_autoptr(Baseline) baseline =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? baseline_read(path, err) : baseline_new();
    return baseline && baseline_write(baseline, audit, path, err);
}

static bool run(struct options *o, guint *new_count, GError **err)
{
    const char *reviewed = o->gate ? o->gate : o->baseline;
    g_autoptr(Baseline) baseline = reviewed ? baseline_read(reviewed, err) : NULL;
    if (reviewed && !baseline)
        return false;
    g_autoptr(Audit) audit = make_audit(o, err);
    if (!audit)
        return false;
    if (baseline)
        baseline_apply(baseline, audit);
    if (o->written && !update_baseline(o->written, audit, err))
        return false;
    if (o->written)
        audit_note(audit, "Saved %s. Review it, and add a # comment to each entry.", o->written);
    /* The filter comes last, so that it never removes entries from a baseline. */
    if (o->filters)
        audit_filter(audit, o->filters);
    for (guint i = 0; i < audit->entries->len; i++)
        *new_count += ((const struct audit_entry *)audit->entries->pdata[i])->is_new;
    o->output->print(stdout, audit, o->view);
    return (fflush(stdout) == 0 && !ferror(stdout)) || fail_errno(err, "cannot write the audit");
}

int command_statics(int argc, char **argv, GError **err)
{
    g_auto(Options) o = { 0 };
    guint new_count = 0;
    if (!parse(&o, argc, argv, err) || !run(&o, &new_count, err))
        return EXIT_ERROR;
    return o.gate && new_count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
