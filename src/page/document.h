/* document: the HTML around an archive, with the script and the style that were built in. */
#pragma once

#include "page/archive.h"

/* The plain text is for readers that run no script, such as a mail program's preview. */
void document_write(FILE *out, const struct archive *archive, const char *title, const char *plain);

bool document_is_at(const char *path); /* Whether the file begins as these do. */
