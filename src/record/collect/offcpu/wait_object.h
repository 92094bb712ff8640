/* wait_object: what a blocked thread is waiting for, from the arguments of its system call. */
#pragma once

#include "record/collect/offcpu/wait_table.h"
#include "record/target/address_space.h"
#include "record/target/procfs.h"

/* Returns the variable, file, thread or process that the blocked `task` is waiting for. `type` is
 * from wait_type_classify. The result's kind is OBJECT_NONE if the object is unknown. */
struct wait_object wait_object_find(const struct task *task, const struct syscall_state *syscall,
                                    int32_t type, struct address_space *space);
