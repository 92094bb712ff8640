/* handlers: what the recorder does about each kind of hello. */
#pragma once

#include "record/ipc/connection.h"

/* The pid is the caller's, as the kernel gives it. */
void reception_handle(struct call *call, pid_t pid);
