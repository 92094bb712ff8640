/* manual: generates the man pages. The build runs tare to write them. */
#pragma once

#include "cli/commands.h"

/* Writes tare.1, and tare-NAME.1 for each command. The overview is the text of 'tare --help'. */
bool manual_write(const char *folder, const char *overview, const struct command *commands,
                  size_t count, GError **err);
