/* atomic_file: writes a file under a temporary name and then renames it, so that a failure leaves
 * the old file intact. If the path is a symbolic link, its target is replaced. A device or pipe is
 * written to directly.
 *
 * Open it, write to its `file`, and commit it. Always clear it afterwards, as g_auto(AtomicFile)
 * does. Functions that return false have set `err`. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct atomic_file {
    FILE *file;
    const char *path;
    char *target, *temporary;
} AtomicFile;

/* Starts writing to `path`, a string that must outlive `atomic_file`. A file that is replaced keeps
 * its permissions. A new one is readable only by its owner, because profiles, and everything made
 * from them, hold the arguments of every process. */
bool atomic_file_open(struct atomic_file *atomic_file, const char *path, GError **err);
/* Does the same as atomic_file_open(), but the umask decides who may read a new file. Use it for
 * files that hold nothing from a profile. */
bool atomic_file_open_public(struct atomic_file *atomic_file, const char *path, GError **err);
/* Closes the file and gives it its final name. It also fails if any earlier write has failed. */
bool atomic_file_commit(struct atomic_file *atomic_file, GError **err);
/* Frees `atomic_file`, and deletes the temporary file unless it has been committed. */
void atomic_file_clear(struct atomic_file *atomic_file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AtomicFile, atomic_file_clear)

/* Gives the open file `fd` the permissions and group of the file at `path`, if the user owns that
 * file. */
void atomic_file_copy_permissions(int fd, const char *path);
