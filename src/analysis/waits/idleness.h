/* idleness: tells the waits that delay a program from those that only pass the time. */
#pragma once

#include "analysis/scope.h"

/* Returns, for each of the profile's costs, whether it is an idle wait. With a critical path, that
 * is any wait that the path hardly runs through, except one for a lock that has an owner. Without a
 * path, estimated_idleness.h decides. The caller frees the array. */
bool *idleness_of_costs(const struct scope *scope);
