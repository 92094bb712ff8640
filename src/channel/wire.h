/* wire: whole messages over a stream socket. A call waits as long as the peer is alive, however
 * slow that is, and fails once it has gone or hung up. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool wire_send(int socket, const void *bytes, size_t size);
bool wire_receive(int socket, void *bytes, size_t size);
/* Sends a copy of fd, or word that there is none if it is negative. */
bool wire_send_fd(int socket, int fd);
int wire_receive_fd(int socket); /* Negative if none came. */
