/* wire: whole messages over a stream socket. A call fails if the peer has gone or has been silent
 * for too long. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { WIRE_PATIENCE_S = 20 };

void wire_set_patience(int socket);
bool wire_send(int socket, const void *bytes, size_t size);
bool wire_receive(int socket, void *bytes, size_t size);
/* Sends a copy of fd, or word that there is none if it is negative. */
bool wire_send_fd(int socket, int fd);
int wire_receive_fd(int socket); /* Negative if none came. */
