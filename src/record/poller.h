/* poller: the threads that look at a recording's processes many times a second, and answer the
 * doorbell. The runtimes take the recording to be open for as long as it runs. */
#pragma once

#include "record/session.h"

struct sweeper;
struct sweeper *sweeper_start(struct recording *recording);
void sweeper_stop(struct sweeper *sweeper); /* Accepts NULL. */
