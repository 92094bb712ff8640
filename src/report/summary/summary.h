/* summary: what `tare run` prints: the answer, the evidence, how far to trust it, the next step. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

/* saved_as is the profile's file, or NULL if it could not be saved. */
void summary_print(FILE *out, const struct profile *profile, const char *saved_as);
