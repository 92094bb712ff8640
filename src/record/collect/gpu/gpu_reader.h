/* gpu_reader: the recorder's end of one process's GPU ring (see channel/gpu.h). */
#pragma once

#include "record/target/thread.h"

/* Gives the ring's descriptor, which the caller closes. NULL on failure. */
struct gpu_reader *gpu_reader_new(struct recording *recording, const char *process_name, int *fd);
/* These accept NULL. */
void gpu_reader_free(struct gpu_reader *gpu_reader);
void gpu_reader_drain(struct gpu_reader *gpu_reader);
void gpu_reader_reset(struct gpu_reader *gpu_reader);
/* After the process's threads. */
void gpu_reader_flush(struct gpu_reader *gpu_reader, int32_t process, struct raw_profile *raw);
