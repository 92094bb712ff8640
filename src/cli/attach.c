#include "base/fail.h"
#include "cli/commands.h"
#include "cli/recording.h"

int command_attach(int argc, char **argv, GError **err)
{
    g_auto(RecordingFlags) flags = { 0 };
    g_autoptr(GOptionContext) context = g_option_context_new("PID --for SECONDS");
    g_option_context_set_summary(
        context, "Profiles a process that is already running, without stopping or changing it.\nIt "
                 "records CPU time and waiting, but no call counts.");
    g_option_context_set_description(
        context,
        "Ctrl-C ends the recording early.\n\nExample:\n  tare attach \"$(pidof nginx)\" --for 10");
    if (!recording_flags_parse(&flags, context, &argc, &argv, err))
        return EXIT_ERROR;
    guint64 pid = 0;
    if (argc != 2 || flags.options.for_s == 0 ||
        !g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT, &pid, NULL)) {
        fail(err, "give one process id and a time, as in 'tare attach 1234 --for 10'");
        return EXIT_ERROR;
    }
    struct record_listener listener = recording_listener(&flags);
    return record_attach(&flags.options, (pid_t)pid, &listener, err) ? 0 : EXIT_ERROR;
}
