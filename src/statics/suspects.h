/* suspects: counts the threads that ran each writer, and picks the entries that look like races. */
#pragma once

#include "statics/audit.h"
#include "statics/runners.h"

/* Sets the thread counts of all entries and writers, and `is_suspect`. Adds a note where the
 * profile leaves doubt. */
void suspects_find(struct audit *audit, struct runners *runners);
