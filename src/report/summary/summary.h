/* summary: what `tare run` prints: the answer, the evidence, how far to trust it, the next step. */
#pragma once

#include "report/text/text.h"

#include <stdio.h>

/* saved_as is the profile's file, or NULL if it could not be saved. */
void summary_print(FILE *out, const struct profile *profile, const char *saved_as);
/* Prints the same for a profile that was loaded from `path`, which is NULL if the user named no
 * file. The profile must divide its threads' wall time. */
void summary_print_again(FILE *out, const struct profile *profile, const char *path);
/* Prints only the first paragraph: how the program ended, and what it used. */
void summary_print_opening(FILE *out, const struct style *style, const struct profile *profile);
