/* modules: what the loader has loaded. */
#pragma once

#include "channel/protocol.h"

#include <stdbool.h>

void modules_init(const char *program_path);
bool modules_send_list(int socket);
bool modules_send_file(int socket, const struct loaded_module *module);
bool modules_are_settled(void); /* False while the loader is in the middle of a change. */
bool modules_are_being_removed(void);
