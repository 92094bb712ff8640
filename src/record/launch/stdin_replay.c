#include "record/launch/stdin_replay.h"

#include "base/fail.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Wait only this long for data, since an unused pipe may stay open for ever. */
enum { WRITER_TIMEOUT_MS = 200, CHUNK_BYTES = 1 << 20 };

static bool spool(GError **err)
{
    int file = memfd_create("tare-input", MFD_CLOEXEC);
    ssize_t moved = -1;
    while (file >= 0 && (moved = splice(STDIN_FILENO, NULL, file, NULL, CHUNK_BYTES, 0)) > 0)
        ;
    if (moved == 0)
        dup2(file, STDIN_FILENO);
    else
        fail_errno(err, "cannot keep standard input for the later runs");
    close(file);
    lseek(STDIN_FILENO, 0, SEEK_SET);
    return moved == 0;
}

bool stdin_replay_keep(struct stdin_replay *input, GError **err)
{
    struct stat file;
    bool is_pipe = fstat(STDIN_FILENO, &file) == 0 && S_ISFIFO(file.st_mode);
    bool may_differ =
        is_pipe && poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, WRITER_TIMEOUT_MS) != 1;
    if (is_pipe && !may_differ && !spool(err))
        return false;
    *input = (struct stdin_replay){ lseek(STDIN_FILENO, 0, SEEK_CUR), may_differ };
    return true;
}

void stdin_replay_rewind(const struct stdin_replay *input)
{
    if (input->start >= 0)
        lseek(STDIN_FILENO, input->start, SEEK_SET);
}
