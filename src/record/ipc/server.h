/* server: the socket on which runtimes call, and a thread for each call. */
#pragma once

#include "record/session.h"

struct server;
/* Makes a new ticket and listens. It starts no thread, so the caller may still fork. */
struct server *server_new(struct session *session, struct ticket *ticket, GError **err);
void server_start(struct server *server);
void server_free(struct server *server); /* Hangs up on whoever is calling. Accepts NULL. */
