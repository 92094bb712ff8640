#include "record/ipc/connection.h"

#include "channel/wire.h"

#include <errno.h>

void call_send(struct call *call, const void *bytes, size_t size)
{
    g_mutex_unlock(&call->recording->lock);
    call->is_broken = call->is_broken || !wire_send(call->socket, bytes, size);
    g_mutex_lock(&call->recording->lock);
}

/* It keeps the lock, so that the descriptor stays open. One byte never has to wait. */
void call_send_fd(struct call *call, int fd)
{
    call->is_broken = call->is_broken || !wire_send_fd(call->socket, fd);
}

bool call_receive(struct call *call, void *bytes, size_t size)
{
    g_mutex_unlock(&call->recording->lock);
    call->is_broken = call->is_broken || !wire_receive(call->socket, bytes, size);
    g_mutex_lock(&call->recording->lock);
    return !call->is_broken;
}

int call_receive_fd(struct call *call)
{
    g_mutex_unlock(&call->recording->lock);
    int fd = call->is_broken ? -1 : wire_receive_fd(call->socket);
    g_mutex_lock(&call->recording->lock);
    return fd;
}

void call_order(struct call *call, struct order order)
{
    call_send(call, &order, sizeof order);
}

int64_t call_answer(struct call *call)
{
    int64_t answer = 0;
    return call_receive(call, &answer, sizeof answer) ? answer : -EPIPE;
}
