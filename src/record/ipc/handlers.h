/* handlers: what the recorder does about each kind of hello. */
#pragma once

#include "record/ipc/connection.h"

/* The pid is the caller's, as the kernel gives it. */
void handle_hello(struct connection *connection, pid_t pid);
