/* warnings: the notes that concern a whole session, rather than one process. */
#pragma once

#include "record/session.h"

/* Adds them to raw, which must hold every thread. `run` says how the program has ended. */
void warnings_note(struct session *session, const struct run *run, struct raw_profile *raw);
