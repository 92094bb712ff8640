/* objects: what a blocked thread is waiting for, from the arguments of its system call. */
#pragma once

#include "record/causes.h"
#include "record/procfs.h"
#include "record/space.h"

/* The way is from waits.h. */
struct object objects_find(const struct task *task, const struct stop *stop, int32_t way,
                           struct space *space);
