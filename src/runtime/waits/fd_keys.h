/* fd_keys: finds the keys (see channel/wakeups.h) of pipes, sockets and eventfds, such that both
 * ends arrive at the same key, even in different processes.
 *
 * Finding out takes system calls, so the answers are cached by descriptor. The cache has no lock,
 * and may miss that a descriptor was closed. A wrong answer only loses or misplaces a wakeup. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct fd_keys {
    /* The keys under which data for this descriptor is announced. The second is for one end of a
     * socketpair, and otherwise 0. Both are 0 for a file, on which no thread waits for another. */
    uint32_t incoming[2];
    uint32_t outgoing; /* The key of the data that is written to it, or 0. */
    bool is_event;     /* It is an eventfd, or a relative such as a timerfd. */
};

struct fd_keys fd_keys_of(int fd);
/* Returns the key of the data that is sent to a socket address. The pointer may be invalid. */
uint32_t fd_keys_of_address(const struct sockaddr *address, socklen_t size_bytes);
/* Call it when the number comes to mean something else. */
void fd_keys_forget(int fd);

/* Returns the key under which a reader announces that it has made room for more of this data. */
static inline uint32_t fd_keys_room(uint32_t data_key)
{
    return data_key ? ~data_key : 0;
}
