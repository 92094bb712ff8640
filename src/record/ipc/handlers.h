/* handlers: what the recorder does for each kind of hello (see channel/protocol.h). */
#pragma once

#include "record/ipc/connection.h"

/* Serves one call, whose hello has been read and authenticated. pid is that of the calling process,
 * in the recorder's pid namespace. The session's lock must be held. */
void handle_hello(struct connection *connection, pid_t pid);
