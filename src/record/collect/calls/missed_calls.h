/* missed_calls: a count that may be too low is never shown. Once any process may have missed a call
 * in a module, all of that module's calls are unknown, for the whole recording. */
#pragma once

#include "record/target/process.h"

/* Makes the image's calls unknown, for a reason such as "it is Go code" that must outlive the
 * recording. Its rows leave the recording's ledger, and also `copy` unless that is NULL. */
void shortfalls_mark(struct watchers *watchers, struct image *image, const char *reason,
                     struct ledger *copy);
/* Does that for each module whose calls this process may have missed, with a note that says why. */
void shortfalls_settle(const struct subject *subject, struct ledger *ledger);
const char *shortfalls_withdrawal_text(uint32_t withdrawal); /* A reason, as above. */
