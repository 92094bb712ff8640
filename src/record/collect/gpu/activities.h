/* activities: adds up one process's GPU work, and its calls of CUDA and OpenCL. */
#pragma once

#include "channel/gpu.h"
#include "record/target/thread.h"

struct activities *activities_new(struct recording *recording);
void activities_free(struct activities *activities);
/* Takes any message but a note. Work whose times cannot be true is only counted, and what the
 * recording saw only a part of is kept apart. */
void activities_add(struct activities *activities, const struct gpu_message *message,
                    const char *name);
/* Forgets all that came before now. */
void activities_reset(struct activities *activities);
/* Appends them, as they stand. The ledger has the process's threads already. */
void activities_flush(struct activities *activities, int32_t process, const char *process_name,
                      struct raw_profile *raw);
