#include "record/launch/output_tail.h"

#include "base/fail.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { KEPT_BYTES = 4096, KEPT_LINES = 20, PIPE_BYTES = 1 << 20, CHUNK_BYTES = 1 << 16 };

struct output_tail {
    int pipe[2], stop;
    GThread *reader;
    GMutex lock;
    GString *kept;
};

/* Reads at most one pipeful, since a command may have left a child that writes for ever. */
static void drain(struct output_tail *tail)
{
    char chunk[CHUNK_BYTES];
    for (ssize_t size, total = 0;
         total < PIPE_BYTES && (size = read(tail->pipe[0], chunk, sizeof chunk)) > 0;
         total += size) {
        g_string_append_len(tail->kept, chunk + MAX(size - KEPT_BYTES, 0), MIN(size, KEPT_BYTES));
        g_string_erase(tail->kept, 0, MAX((gssize)tail->kept->len - KEPT_BYTES, 0));
    }
}

static void *read_until_stopped(void *context)
{
    struct output_tail *tail = context;
    struct pollfd waits[] = { { tail->stop, POLLIN, 0 }, { tail->pipe[0], POLLIN, 0 } };
    while (poll(waits, G_N_ELEMENTS(waits), -1) < 0 || !waits[0].revents) {
        g_mutex_lock(&tail->lock);
        drain(tail);
        g_mutex_unlock(&tail->lock);
    }
    return NULL;
}

struct output_tail *output_tail_new(GError **err)
{
    g_autofree struct output_tail *tail = g_new0(struct output_tail, 1);
    if (pipe2(tail->pipe, O_CLOEXEC) != 0 || (tail->stop = eventfd(0, EFD_CLOEXEC)) < 0)
        return fail_errno(err, "cannot make a pipe");
    fcntl(tail->pipe[0], F_SETFL, O_NONBLOCK);
    /* A large pipe means that a command seldom waits for us. */
    fcntl(tail->pipe[0], F_SETPIPE_SZ, PIPE_BYTES);
    g_mutex_init(&tail->lock);
    tail->kept = g_string_new(NULL);

    /* The thread blocks all signals, which are for the signal relay to take. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    tail->reader = g_thread_new("tail", read_until_stopped, tail);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return g_steal_pointer(&tail);
}

void output_tail_free(struct output_tail *tail)
{
    if (!tail)
        return;
    eventfd_write(tail->stop, 1);
    g_thread_join(tail->reader);
    close(tail->pipe[0]);
    close(tail->pipe[1]);
    close(tail->stop);
    g_mutex_clear(&tail->lock);
    g_string_free(tail->kept, true);
    g_free(tail);
}

int output_tail_descriptor(const struct output_tail *tail)
{
    return tail->pipe[1];
}

char **output_tail_take(struct output_tail *tail)
{
    g_mutex_lock(&tail->lock);
    drain(tail);
    g_autofree char *text = g_utf8_make_valid(tail->kept->str, (gssize)tail->kept->len);
    g_string_truncate(tail->kept, 0);
    g_mutex_unlock(&tail->lock);
    if (!*g_strchomp(text))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(g_strdelimit(text, "\t", ' '), "\n", -1);
    return g_strdupv(lines + MAX((int)g_strv_length(lines) - KEPT_LINES, 0));
}
