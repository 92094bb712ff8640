/* locking: makes mlockall lock the program's memory, and not the runtime's. */
#pragma once

#include "runtime/syscalls.h"

struct interception locking_on_lock_all(int flags);
