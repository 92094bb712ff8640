/* code_readers: tells the user when counting is a likely cause of a program's failure, because the
 * program seems to read or copy the code that counting has changed. */
#pragma once

#include "record/session.h"

/* Adds a note to `raw` for each process that failed and shows signs of reading its code, and for
 * each module that was left uncounted because it reads its code. */
void code_readers_note(const struct session *session, const struct run *run,
                       struct raw_profile *raw);
