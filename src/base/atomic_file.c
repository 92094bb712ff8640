#include "base/atomic_file.h"

#include "base/fail.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a shared folder, another user could otherwise make a profile readable by taking its name. */
void replacement_copy_permissions(int fd, const char *path)
{
    struct stat old;
    if (stat(path, &old) != 0 || old.st_uid != geteuid())
        return;
    bool has_group = fchown(fd, (uid_t)-1, old.st_gid) == 0;
    fchmod(fd, old.st_mode & (S_IRWXU | S_IRWXO | (has_group ? S_IRWXG : 0)));
}

static bool open_with_mode(struct replacement *replacement, const char *path, int mode,
                           GError **err)
{
    *replacement = (struct replacement){ .path = path };
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        replacement->file = fopen(path, "we");
    } else {
        char *resolved = realpath(path, NULL);
        replacement->target = resolved ? resolved : g_strdup(path);
        g_autofree char *temporary = g_strconcat(replacement->target, ".XXXXXX", NULL);
        int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode);
        if (fd >= 0) {
            replacement_copy_permissions(fd, replacement->target);
            replacement->file = fdopen(fd, "w");
            replacement->temporary = g_steal_pointer(&temporary);
        }
    }
    return replacement->file || fail_errno(err, "cannot save %s", path);
}

bool replacement_open(struct replacement *replacement, const char *path, GError **err)
{
    return open_with_mode(replacement, path, 0600, err);
}

bool replacement_open_public(struct replacement *replacement, const char *path, GError **err)
{
    return open_with_mode(replacement, path, 0666, err);
}

bool replacement_commit(struct replacement *replacement, GError **err)
{
    /* If an earlier write has failed, errno says why only until the next call that sets it. */
    if (fflush(replacement->file) != 0 || ferror(replacement->file))
        return fail_errno(err, "cannot save %s", replacement->path);
    /* Without the sync, a crash could leave neither the old contents nor the new. */
    bool displaces = replacement->target && g_file_test(replacement->target, G_FILE_TEST_EXISTS);
    if ((displaces && fsync(fileno(replacement->file)) != 0) ||
        fclose(g_steal_pointer(&replacement->file)) != 0 ||
        (replacement->temporary && rename(replacement->temporary, replacement->target) != 0))
        return fail_errno(err, "cannot save %s", replacement->path);
    g_clear_pointer(&replacement->temporary, g_free);
    return true;
}

void replacement_clear(struct replacement *replacement)
{
    g_clear_pointer(&replacement->file, fclose);
    if (replacement->temporary)
        unlink(replacement->temporary);
    g_free(replacement->temporary);
    g_free(replacement->target);
}
