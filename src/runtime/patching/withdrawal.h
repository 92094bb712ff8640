/* withdrawal: takes patches out of a running program, and tells the recorder which counts are
 * incomplete from then on. The caller holds the patches' lock. */
#pragma once

#include "runtime/patching/patches.h"

/* Tells the recorder that calls in the patch's module may be missed, and leaves the patch in. */
void withdrawal_report(const struct patch *patch, enum withdrawal reason);
/* Restores a module's own code in place of its counters. */
void withdrawal_of_counters(struct patch *patch, enum withdrawal reason);
/* Does that for every module, and refuses to count in modules that are loaded later. */
void withdrawal_of_all_counters(enum withdrawal reason);
/* Takes out those hooks or detours of the patch that lie in a span of addresses. */
void withdrawal_of_hooks(struct patch *patch, struct address_span span);
