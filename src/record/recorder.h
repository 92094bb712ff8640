/* recorder: a recording at work, from its first process to its profile. */
#pragma once

#include "record/ipc/server.h"
#include "record/output.h"
#include "record/session.h"

/* Moves sampling to the perf ring, for these threads and whatever they start. */
bool recorder_use_perf(struct session *session, const pid_t *tids, size_t count, GError **err);

struct recorder;
/* Starts the threads that serve, sweep and write snapshots. The server may be NULL, and is the
 * recorder's from now on. */
struct recorder *recorder_start(struct session *session, struct server *server,
                                const struct output *output, const char *command);
/* Begins the recorded window now. */
void recorder_open_window(struct recorder *recorder);
/* The run as it stands, with what is not yet known left unknown. */
struct run recorder_run_so_far(struct recorder *recorder);
/* Stops everything, frees the recorder and returns the profile. */
struct profile *recorder_finish(struct recorder *recorder, struct run run);
