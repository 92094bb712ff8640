/* wire: sends and receives whole messages over a stream socket. Each function waits for as long as
 * the peer is alive, and fails once it has exited or hung up. All are async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool wire_send(int socket, const void *bytes, size_t size);
bool wire_receive(int socket, void *bytes, size_t size);
/* Sends a copy of fd. If fd is negative, it tells the peer that there is no descriptor. */
bool wire_send_fd(int socket, int fd);
/* Returns the new descriptor, which the caller must close, or a negative number if none came. */
int wire_receive_fd(int socket);
