/* waits: what kind of wait a thread is in. */
#pragma once

#include "profile/profile.h"
#include "record/procfs.h"

/* A number for the wait, given the stack of unwind_frames if that is known. */
int32_t waits_classify(const struct stop *stop, pid_t pid, const GArray *frames);
int32_t waits_unknown(void);
int32_t waits_for_gpu(void);
struct wait waits_describe(int32_t wait);
