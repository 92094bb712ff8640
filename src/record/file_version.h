/* file_version: replaces a file only if no other process has saved one there meanwhile. It needs
 * only O_EXCL and rename, so it also works between hosts, on file systems that have no locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Tells apart the files that have been at one path. All zeros means that there was none. */
struct file_version {
    uint64_t inode;
    int64_t modified_s, modified_ns;
};

struct file_version file_version_of(const char *path);
/* Returns whether `path` holds the file that was `seen` there, or no file. */
bool file_version_is_current(const char *path, struct file_version seen);

enum replacement {
    REPLACEMENT_DONE,
    REPLACEMENT_OVERTAKEN, /* Another process has saved a file there. Nothing was changed. */
    REPLACEMENT_FAILED,    /* errno says why. */
};

/* Renames `new_file` to `path`, if that still holds the file that was `seen`, or no file. The file
 * that is replaced is renamed to `backup`, unless that is NULL. On success, *seen describes the new
 * file. */
enum replacement file_version_replace(const char *path, struct file_version *seen,
                                      const char *new_file, const char *backup);
