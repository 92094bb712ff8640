/* The commands. Each gets its own arguments, its name first, and returns the exit status. If it
 * sets *err, main prints that. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { EXIT_ERROR = 2 };

struct command {
    const char *name, *arguments, *purpose;
    int (*run)(int argc, char **argv, GError **err);
};

int command_run(int argc, char **argv, GError **err);
int command_attach(int argc, char **argv, GError **err);
int command_report(int argc, char **argv, GError **err);
int command_show(int argc, char **argv, GError **err);
int command_compare(int argc, char **argv, GError **err);
int command_html(int argc, char **argv, GError **err);
int command_export(int argc, char **argv, GError **err);
int command_merge(int argc, char **argv, GError **err);
int command_probes(int argc, char **argv, GError **err);
int command_statics(int argc, char **argv, GError **err);
int command_doctor(int argc, char **argv, GError **err);

/* Parses a command's arguments, for which the entries must leave nothing over. */
bool command_parse(const char *summary, const char *description, const GOptionEntry *entries,
                   int argc, char **argv, GError **err);
/* Gives -1 if the text is NULL. */
bool command_parse_number(const char *option, const char *text, int least, int *number,
                          GError **err);
