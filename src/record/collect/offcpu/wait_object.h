/* wait_object: what a blocked thread is waiting for, from the arguments of its system call. */
#pragma once

#include "record/collect/offcpu/wait_table.h"
#include "record/target/address_space.h"
#include "record/target/procfs.h"

/* The way is from waits.h. */
struct wait_object wait_object_find(const struct task *task, const struct syscall_state *syscall,
                                    int32_t type, struct address_space *space);
