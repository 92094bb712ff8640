#include "record/ipc/connection.h"

#include "channel/wire.h"

#include <errno.h>

void connection_send(struct connection *connection, const void *bytes, size_t size)
{
    g_mutex_unlock(&connection->session->lock);
    connection->is_broken = connection->is_broken || !wire_send(connection->socket, bytes, size);
    g_mutex_lock(&connection->session->lock);
}

/* This keeps the lock, so that no other thread closes fd. Sending its one byte never blocks. */
void connection_send_fd(struct connection *connection, int fd)
{
    connection->is_broken = connection->is_broken || !wire_send_fd(connection->socket, fd);
}

bool connection_receive(struct connection *connection, void *bytes, size_t size)
{
    g_mutex_unlock(&connection->session->lock);
    connection->is_broken = connection->is_broken || !wire_receive(connection->socket, bytes, size);
    g_mutex_lock(&connection->session->lock);
    return !connection->is_broken;
}

int connection_receive_fd(struct connection *connection)
{
    g_mutex_unlock(&connection->session->lock);
    int fd = connection->is_broken ? -1 : wire_receive_fd(connection->socket);
    g_mutex_lock(&connection->session->lock);
    return fd;
}

void connection_send_command(struct connection *connection, struct rpc_command command)
{
    connection_send(connection, &command, sizeof command);
}

int64_t connection_receive_result(struct connection *connection)
{
    int64_t answer = 0;
    return connection_receive(connection, &answer, sizeof answer) ? answer : -EPIPE;
}
