/* atomic_file: writes a file under a temporary name and renames it, so that a failure leaves the
 * old one as it was. A symbolic link stays one, and a device or pipe is written to directly. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct atomic_file {
    FILE *file;
    const char *path;
    char *target, *temporary;
} AtomicFile;

/* A file that is replaced keeps its permissions. A new one is readable only by its owner, because
 * profiles, and all that is made from them, hold the arguments of every process. */
bool atomic_file_open(struct atomic_file *atomic_file, const char *path, GError **err);
/* For a file that holds nothing of a profile. If it is new, the umask decides who may read it. */
bool atomic_file_open_public(struct atomic_file *atomic_file, const char *path, GError **err);
/* Also fails if any write to the file has. */
bool atomic_file_commit(struct atomic_file *atomic_file, GError **err);
void atomic_file_clear(struct atomic_file *atomic_file); /* Abandons it, unless committed. */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AtomicFile, atomic_file_clear)

/* Gives the open file fd the permissions and group of the file at path, if that is the user's own.
 */
void atomic_file_copy_permissions(int fd, const char *path);
