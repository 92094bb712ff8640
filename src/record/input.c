#include "record/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe that nobody means to use may stay open for ever. */
enum { WRITER_PATIENCE_MS = 200, CHUNK_BYTES = 1 << 20 };

static bool spool(void)
{
    int file = memfd_create("tare-input", MFD_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t moved = 0;
    while ((moved = splice(STDIN_FILENO, NULL, file, NULL, CHUNK_BYTES, 0)) > 0)
        ;
    dup2(file, STDIN_FILENO);
    close(file);
    lseek(STDIN_FILENO, 0, SEEK_SET);
    return moved == 0;
}

struct input input_keep(void)
{
    struct stat file;
    bool may_differ = false;
    if (fstat(STDIN_FILENO, &file) == 0 && S_ISFIFO(file.st_mode))
        may_differ =
            poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, WRITER_PATIENCE_MS) != 1 ||
            !spool();
    return (struct input){ lseek(STDIN_FILENO, 0, SEEK_CUR), may_differ };
}

void input_rewind(const struct input *input)
{
    if (input->start >= 0)
        lseek(STDIN_FILENO, input->start, SEEK_SET);
}
