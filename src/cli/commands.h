/* The commands. Each gets its own arguments, its name first, and returns the exit status. If it
 * sets *err, main prints that. */
#pragma once

#include <glib.h>

enum { EXIT_ERROR = 2 };

int command_run(int argc, char **argv, GError **err);
int command_attach(int argc, char **argv, GError **err);
int command_report(int argc, char **argv, GError **err);
int command_doctor(int argc, char **argv, GError **err);
