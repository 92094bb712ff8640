/* repeated_notes: keeps a series of runs from saying the same thing once for each run. */
#pragma once

#include "profile/profile.h"

/* Where several notes differ only in their numbers, such as a pid or a time, this keeps the first.
 * A number in a name, as in libfoo.so.2 or worker-1, counts as a real difference. */
void drop_repeated_notes(struct profile *profile);
