/* execution: one run of the program, recorded. */
#pragma once

#include "record/launch/launch.h"
#include "record/launch/signal_relay.h"
#include "record/recorder.h"

struct execution {
    const struct record_options *options;
    struct launch *launch;
    const struct output *output; /* For snapshots. */
    bool is_our_shell; /* The user did not name the program, so its calls are not counted. */

    struct session *session;
    struct recorder *recorder;
    struct signal_relay relay;
    int status; /* As a shell gives it, once the program has ended. */
};

/* Returns 0, after which the other two must be called; or tare's exit status, with *err set. */
int execution_start(struct execution *execution, bool is_last, GError **err);
/* Returns when the program ends or the window closes: NULL if the loader could not start it. */
struct profile *execution_record(struct execution *execution);
void execution_wait(struct execution *execution);

/* In place of those three: a run with nothing of tare's inside it, and nothing watching. The
 * profile has only what `time` would say. */
struct profile *execution_time_bare(struct execution *execution, GError **err);
