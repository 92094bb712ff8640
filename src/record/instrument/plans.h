/* plans: decides which modules are counted, and gets their plans in the time that a process can
 * spare.
 *
 * Only the first program may wait long, since it has not begun. Any later process may be holding up
 * a parent with a timeout, so it waits half a second at most; a module whose plan takes longer goes
 * uncounted in this run. The caller holds the recording's lock, which is let go while waiting. */
#pragma once

#include "record/ipc/connection.h"

/* A clause that says why the image is not to be counted, or NULL if it is. */
const char *plans_why_not_wanted(const struct session *session, const struct module_file *module);
/* Starts on the image's plan. Its detours and intercepts must have been planned already. */
void plans_request(struct connection *connection, struct module_file *module);
/* Returns NULL once image->counting may be applied, or else a clause that says why not. */
const char *plans_await(struct connection *connection, struct module_file *module);
