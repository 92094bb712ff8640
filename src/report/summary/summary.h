/* summary: what `tare run` prints: the answer, the evidence, how far to trust it, the next step. */
#pragma once

#include "report/text/text.h"

#include <stdio.h>

/* saved_as is the profile's file, or NULL if it could not be saved. */
void summary_print(FILE *out, const struct profile *profile, const char *saved_as);
/* Prints only the first paragraph: how the program ended, and what it used. */
void summary_print_opening(FILE *out, const struct style *style, const struct profile *profile);
