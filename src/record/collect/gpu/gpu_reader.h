/* gpu_reader: the recorder's end of one process's GPU ring (see channel/gpu.h). */
#pragma once

#include "record/target/thread.h"

/* Gives the ring's descriptor, which the caller closes. NULL on failure. */
struct inbox *inbox_new(struct watchers *watchers, const char *process_name, int *fd);
/* These accept NULL. */
void inbox_free(struct inbox *inbox);
void inbox_drain(struct inbox *inbox);
void inbox_restart(struct inbox *inbox);
/* After the process's threads. */
void inbox_settle(struct inbox *inbox, int32_t process, struct ledger *ledger);
