/* source_digests: notes how the source files stand, so that a reader can tell if they have changed.
 */
#pragma once

#include "profile/profile.h"

void sources_record(struct profile *profile);
