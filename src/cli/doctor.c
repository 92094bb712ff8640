#include "record/doctor.h"
#include "base/fail.h"
#include "cli/commands.h"

#include <stdio.h>

int command_doctor(int argc, char **argv, GError **err)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Checks the features that tare needs, and says how to "
                                          "enable any that are missing.\nIt changes nothing.");
    if (!g_option_context_parse(context, &argc, &argv, err))
        return EXIT_ERROR;
    if (argc > 1) {
        fail(err, "tare doctor takes no arguments");
        return EXIT_ERROR;
    }
    g_autoptr(GArray) findings = doctor_run();
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        printf("%-12s %-4s %s\n", finding->title, finding->is_fine ? "yes" : "NO", finding->text);
    }
    return 0;
}
