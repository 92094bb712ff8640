/* text_hash: a GHashFunc for long strings. With C++ names, g_str_hash took a quarter of the time to
 * read all symbols. */
#pragma once

#include <glib.h>

guint text_hash(const void *text);
