/* connection: the recorder's side of one conversation (see channel/protocol.h). The caller holds
 * the recording's lock, which is let go whenever the other side must be waited for. */
#pragma once

#include "record/session.h"

struct connection {
    struct session *session;
    struct traced_process *process; /* It may end whenever the lock is let go. */
    struct hello hello;
    int socket;
    int64_t start_ns;     /* Since when the process has been waiting. */
    size_t planned_bytes; /* How much code has been planned without a deadline in this call. */
    bool lacks_hooks;     /* The process's glibc could not be hooked. */
    bool is_broken;       /* After that, these functions do nothing. */
};

void connection_send(struct connection *connection, const void *bytes, size_t size);
void connection_send_fd(struct connection *connection, int fd);
bool connection_receive(struct connection *connection, void *bytes, size_t size);
int connection_receive_fd(struct connection *connection); /* Negative if none came. */
void connection_send_command(struct connection *connection, struct rpc_command command);
int64_t connection_receive_result(struct connection *connection); /* -EPIPE if none came. */
