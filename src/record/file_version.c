#include "record/file_version.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NFS may answer stat() from its cache, but asks the server when a file is opened. */
struct file_version file_version_of(const char *path)
{
    struct stat file;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool exists = (fd >= 0 ? fstat(fd, &file) : stat(path, &file)) == 0;
    if (fd >= 0)
        close(fd);
    return exists ? (struct file_version){ file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec }
                  : (struct file_version){ 0 };
}

static bool are_same(struct file_version a, struct file_version b)
{
    return a.inode == b.inode && a.modified_s == b.modified_s && a.modified_ns == b.modified_ns;
}

bool file_version_is_current(const char *path, struct file_version seen)
{
    struct file_version now = file_version_of(path);
    return are_same(now, seen) || are_same(now, (struct file_version){ 0 });
}

/* Creates the file `lock`, and waits if it exists. Its owner needs it only for two renames, so one
 * that stays for seconds was left by a process that was killed, and is taken over. */
static enum replacement take_lock(const char *lock, const char *path, struct file_version seen)
{
    enum { PAUSE_US = 10000, MAX_PAUSES = 300 };
    for (int pauses = 0; file_version_is_current(path, seen); pauses++) {
        int fd = open(lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0)
            close(fd);
        else if (errno != EEXIST)
            return REPLACEMENT_FAILED;
        if (fd >= 0 || pauses == MAX_PAUSES)
            return REPLACEMENT_DONE;
        g_usleep(PAUSE_US);
    }
    return REPLACEMENT_OVERTAKEN;
}

enum replacement file_version_replace(const char *path, struct file_version *seen,
                                      const char *new_file, const char *backup)
{
    g_autofree char *lock = g_strconcat(path, ".lock~", NULL);
    enum replacement result = take_lock(lock, path, *seen);
    if (result != REPLACEMENT_DONE)
        return result;
    if (!file_version_is_current(path, *seen))
        result = REPLACEMENT_OVERTAKEN;
    else if ((backup && rename(path, backup) != 0 && errno != ENOENT) ||
             rename(new_file, path) != 0)
        result = REPLACEMENT_FAILED;
    else /* On a mounted object store, a rename is a copy, which has another inode and time. */
        *seen = file_version_of(path);
    int error = errno;
    unlink(lock);
    errno = error;
    return result;
}
