/* wait_object: what a blocked thread is waiting for, from the arguments of its system call. */
#pragma once

#include "record/collect/offcpu/wait_table.h"
#include "record/target/address_space.h"
#include "record/target/procfs.h"

/* The way is from waits.h. */
struct object objects_find(const struct task *task, const struct stop *stop, int32_t way,
                           struct space *space);
