/* sheet: what the writers share. */
#pragma once

#include "analysis/flat.h"
#include "formats/formats.h"

bool sheet_is_time(const struct scope *scope);
/* Returns `text` with control characters escaped, or "???" if it is empty. The caller frees it. */
char *sheet_text(const char *text);
/* Returns each function's name for a format that has nothing but names: qualified, and escaped. */
GPtrArray *sheet_names(const struct scope *scope);
/* Of flat_row: those with any of the metric or with calls. An unknown total is the self amount. */
GArray *sheet_functions(const struct scope *scope);
