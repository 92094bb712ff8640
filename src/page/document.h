/* document: writes the HTML around an archive, with the script and style sheet that are built into
 * tare. */
#pragma once

#include "page/archive.h"

/* `plain` is shown where scripts do not run, such as in a mail program's preview. */
void document_write(FILE *out, const struct archive *archive, const char *title, const char *plain);

/* Returns whether the file at `path` is a page that tare wrote. */
bool document_is_at(const char *path);
