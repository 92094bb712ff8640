/* export_common: helpers that the writers of all formats share. */
#pragma once

#include "analysis/calls/flat.h"
#include "formats/formats.h"

/* Returns `text` with control characters escaped, or "???" if it is empty. The caller frees it. */
char *export_text(const char *text);
/* Returns each function's name for a format that has nothing but names. The names are qualified
 * (see qualified_names.h) and escaped, and the array owns them. */
GPtrArray *export_names(const struct scope *scope);
/* Returns an array of struct flat_row for the functions that have time or calls. An unknown
 * total is replaced by the self amount. */
GArray *export_functions(const struct scope *scope);
