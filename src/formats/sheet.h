/* sheet: what the writers share. */
#pragma once

#include "analysis/flat.h"
#include "formats/formats.h"

bool sheet_is_time(const struct scope *scope);
/* On one line, and without control characters. The caller frees these. */
char *sheet_text(const char *text);
char *sheet_name(const struct profile *profile, int32_t function);
/* Of flat_row: those with any of the metric or with calls. An unknown total is the self amount. */
GArray *sheet_functions(const struct scope *scope);
