/* poller: the threads that poll a session's processes many times a second, answer the doorbell, and
 * drain the perf ring and the timeline's events. They take the session's lock themselves. The
 * runtimes consider the recording open for as long as the poller runs. */
#pragma once

#include "record/session.h"

struct poller;
struct poller *poller_start(struct session *session);
/* Joins the threads and frees the poller. It accepts NULL. The caller must not hold the lock. */
void poller_stop(struct poller *poller);
