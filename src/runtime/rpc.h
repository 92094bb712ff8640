/* rpc: the runtime's side of channel/protocol.h. */
#pragma once

#include "channel/protocol.h"

#include <stdbool.h>

void rpc_name(struct hello *hello, const char *program_path);
/* Completes the hello, sends it and obeys the recorder. Returns whether it reached the end. */
bool rpc_call(struct hello *hello);
