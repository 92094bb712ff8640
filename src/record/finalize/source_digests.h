/* source_digests: notes how the source files stand, so that a reader can tell if they have changed.
 */
#pragma once

#include "profile/profile.h"

void source_digests_record(struct profile *profile);
