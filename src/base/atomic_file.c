#include "base/atomic_file.h"

#include "base/fail.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Only the user's own file is trusted. In a shared folder, another user could otherwise make a
 * profile readable by creating a file of that name first. */
void atomic_file_copy_permissions(int fd, const char *path)
{
    struct stat old;
    if (stat(path, &old) != 0 || old.st_uid != geteuid())
        return;
    bool has_group = fchown(fd, (uid_t)-1, old.st_gid) == 0;
    fchmod(fd, old.st_mode & (S_IRWXU | S_IRWXO | (has_group ? S_IRWXG : 0)));
}

static bool open_with_mode(struct atomic_file *atomic_file, const char *path, int mode,
                           GError **err)
{
    *atomic_file = (struct atomic_file){ .path = path };
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        atomic_file->file = fopen(path, "we");
    } else {
        char *resolved = realpath(path, NULL);
        atomic_file->target = resolved ? resolved : g_strdup(path);
        g_autofree char *temporary = g_strconcat(atomic_file->target, ".XXXXXX", NULL);
        int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode);
        if (fd >= 0) {
            atomic_file_copy_permissions(fd, atomic_file->target);
            atomic_file->file = fdopen(fd, "w");
            atomic_file->temporary = g_steal_pointer(&temporary);
        }
    }
    return atomic_file->file || fail_errno(err, "cannot save %s", path);
}

bool atomic_file_open(struct atomic_file *atomic_file, const char *path, GError **err)
{
    return open_with_mode(atomic_file, path, 0600, err);
}

bool atomic_file_open_public(struct atomic_file *atomic_file, const char *path, GError **err)
{
    return open_with_mode(atomic_file, path, 0666, err);
}

bool atomic_file_commit(struct atomic_file *atomic_file, GError **err)
{
    /* If an earlier write has failed, errno says why only until the next call that sets it. */
    if (fflush(atomic_file->file) != 0 || ferror(atomic_file->file))
        return fail_errno(err, "cannot save %s", atomic_file->path);
    /* Without the sync, a crash could leave neither the old contents nor the new. */
    bool replaces_file =
        atomic_file->target && g_file_test(atomic_file->target, G_FILE_TEST_EXISTS);
    if ((replaces_file && fsync(fileno(atomic_file->file)) != 0) ||
        fclose(g_steal_pointer(&atomic_file->file)) != 0 ||
        (atomic_file->temporary && rename(atomic_file->temporary, atomic_file->target) != 0))
        return fail_errno(err, "cannot save %s", atomic_file->path);
    g_clear_pointer(&atomic_file->temporary, g_free);
    return true;
}

void atomic_file_clear(struct atomic_file *atomic_file)
{
    g_clear_pointer(&atomic_file->file, fclose);
    if (atomic_file->temporary)
        unlink(atomic_file->temporary);
    g_free(atomic_file->temporary);
    g_free(atomic_file->target);
}
