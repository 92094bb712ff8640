/* mlock: makes mlockall() lock the program's memory, but not the runtime's. */
#pragma once

#include "runtime/interception.h"

/* Handles the mlockall system call. If the runtime's memory cannot be left out, it adds a
 * warning. */
struct interception mlock_on_mlockall(int flags);
