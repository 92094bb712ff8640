/* atomic_file: writes a file under a temporary name and renames it, so that a failure leaves the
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

/* A file that is replaced keeps its permissions. A new one is readable only by its owner, because
 * profiles, and all that is made from them, hold the arguments of every process. */
bool replacement_open(struct replacement *replacement, const char *path, GError **err);
/* For a file that holds nothing of a profile. If it is new, the umask decides who may read it. */
bool replacement_open_public(struct replacement *replacement, const char *path, GError **err);
/* Also fails if any write to the file has. */
bool replacement_commit(struct replacement *replacement, GError **err);
void replacement_clear(struct replacement *replacement); /* Abandons it, unless committed. */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replacement, replacement_clear)

/* Gives the open file fd the permissions and group of the file at path, if that is the user's own.
 */
void replacement_copy_permissions(int fd, const char *path);
