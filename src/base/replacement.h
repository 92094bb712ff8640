/* replacement: writes a file under a temporary name and renames it, so that a failure leaves the
 * old one as it was. A symbolic link stays one, and a device or pipe is written to directly. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct replacement {
    FILE *file;
    const char *path;
    char *target, *temporary;
} Replacement;

bool replacement_open(struct replacement *replacement, const char *path, GError **err);
/* Also fails if any write to the file has. */
bool replacement_commit(struct replacement *replacement, GError **err);
void replacement_clear(struct replacement *replacement); /* Abandons it, unless committed. */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replacement, replacement_clear)
