/* repeated_notes: keeps a series of runs from saying the same thing once for each run. */
#pragma once

#include "profile/profile.h"

/* Of notes that differ only in their figures, such as a pid or a time, keeps the first. A number in
 * a name, as in libfoo.so.2 or worker-1, is not a figure. */
void drop_repeated_notes(struct profile *profile);
