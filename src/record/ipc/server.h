/* server: listens on the socket that runtimes connect to, and serves each call on a thread from a
 * pool. */
#pragma once

#include "record/session.h"

struct server;
/* Fills in *ticket with a new address and new secrets, and listens there. It starts no thread, so
 * the caller may still fork. Returns NULL and sets *err on failure. */
struct server *server_new(struct session *session, struct ticket *ticket, GError **err);
/* Starts to accept calls. Their handlers take the session's lock. */
void server_start(struct server *server);
/* Hangs up on any open calls, and waits for their threads. Accepts NULL. */
void server_free(struct server *server);
