/* poller: the threads that look at a recording's processes many times a second, and answer the
 * doorbell. The runtimes take the recording to be open for as long as it runs. */
#pragma once

#include "record/session.h"

struct poller;
struct poller *poller_start(struct session *session);
void poller_stop(struct poller *poller); /* Accepts NULL. */
