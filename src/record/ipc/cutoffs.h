/* cutoffs: the recorder's side of channel/cutoff.h. */
#pragma once

#include "record/session.h"

/* Adds a note for each program that has been started out of the recorder's reach since the last
 * call. The caller holds the recording's lock. */
void cutoffs_note(struct session *session);
/* Takes note that a program of this name has run without the runtime. Where it also runs with the
 * runtime, its counts would be too low, so they become unknown. */
void cutoffs_add_program(struct session *session, const char *name);
/* A clause that says so if this holds for the subject's program, or else NULL. */
const char *cutoffs_why_not_counted(const struct session *session,
                                    const struct traced_process *process);
