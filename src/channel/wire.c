#include "channel/wire.h"

#include "channel/raw.h"

#include <errno.h>
#include <sys/socket.h>

static bool transfer(long call, int socket, const void *bytes, size_t size, struct msghdr *message)
{
    struct iovec rest = { (void *)bytes, size };
    message->msg_iov = &rest;
    message->msg_iovlen = 1;
    while (rest.iov_len > 0) {
        long done =
            raw(call, socket, message, call == SYS_sendmsg ? MSG_NOSIGNAL : MSG_CMSG_CLOEXEC);
        if (done == -EINTR)
            continue;
        if (done <= 0)
            break;
        rest.iov_base = (char *)rest.iov_base + done;
        rest.iov_len -= (size_t)done;
    }
    message->msg_iov = NULL;
    return rest.iov_len == 0;
}

bool wire_send(int socket, const void *bytes, size_t size)
{
    return transfer(SYS_sendmsg, socket, bytes, size, &(struct msghdr){ 0 });
}

bool wire_receive(int socket, void *bytes, size_t size)
{
    return transfer(SYS_recvmsg, socket, bytes, size, &(struct msghdr){ 0 });
}

/* An SCM_RIGHTS message with room for one descriptor. The kernel closes any more that are sent. */
struct rights {
    size_t size_bytes;
    int level, type, fd;
};

bool wire_send_fd(int socket, int fd)
{
    struct rights rights = { CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS, fd };
    struct msghdr message = { .msg_control = &rights,
                              .msg_controllen = fd < 0 ? 0 : rights.size_bytes };
    return transfer(SYS_sendmsg, socket, "", 1, &message);
}

int wire_receive_fd(int socket)
{
    char carrier = 0;
    struct rights rights = { .fd = -1 };
    struct msghdr message = { .msg_control = &rights, .msg_controllen = CMSG_LEN(sizeof(int)) };
    transfer(SYS_recvmsg, socket, &carrier, 1, &message);
    return rights.fd;
}
