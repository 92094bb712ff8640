/* tracers: keeps counters out of the way of debuggers and other users of ptrace, whose breakpoints
 * a trampoline would bypass. runtime/patching/tracing.h is the runtime's side.
 *
 * A process that already has a tracer gets no counters. A tracer in the recording announces that it
 * will attach, and waits while its tracee takes the counters out. Any other tracer is only noticed
 * afterwards. It may by then have saved patched bytes under its breakpoints, and would write those
 * into the restored code. So the patches stay, and the user is told.
 *
 * The caller must hold the session's lock. */
#pragma once

#include "record/session.h"

/* Returns whether the process has a tracer now. */
bool tracers_is_traced(const struct traced_process *process);
/* Has the process with the thread `tid` take its counters out, if it is one that is counted. It
 * releases the session's lock while it waits. */
void tracers_prepare_for_attach(struct session *session, pid_t tid);
/* Signals a thread of the process, which then answers in the process's tracer_request. Returns
 * false if no thread can take the signal. */
bool tracers_send_request(struct traced_process *process, enum request_kind kind);
/* Looks now and then for a tracer that has come unannounced, and sets WARNING_TRACED if so. */
void tracers_poll(struct session *session);
