/* cutoffs: the recorder's side of channel/cutoff.h. */
#pragma once

#include "record/recording.h"

/* Adds a note for each program that has been started out of the recorder's reach since the last
 * call. The caller holds the recording's lock. */
void cutoffs_note(struct recording *recording);
