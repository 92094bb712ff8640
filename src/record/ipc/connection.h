/* connection: the recorder's side of one conversation (see channel/protocol.h). The caller holds
 * the recording's lock, which is let go whenever the other side must be waited for. */
#pragma once

#include "record/session.h"

struct call {
    struct recording *recording;
    struct subject *subject; /* It may end whenever the lock is let go. */
    struct hello hello;
    int socket;
    int64_t start_ns;     /* Since when the process has been waiting. */
    size_t planned_bytes; /* How much code has been planned without a deadline in this call. */
    bool lacks_hooks;     /* The process's glibc could not be hooked. */
    bool is_broken;       /* After that, these functions do nothing. */
};

void call_send(struct call *call, const void *bytes, size_t size);
void call_send_fd(struct call *call, int fd);
bool call_receive(struct call *call, void *bytes, size_t size);
int call_receive_fd(struct call *call); /* Negative if none came. */
void call_order(struct call *call, struct order order);
int64_t call_answer(struct call *call); /* -EPIPE if none came. */
