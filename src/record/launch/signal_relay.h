/* signal_relay: stands in for the program towards the shell. Signals sent to tare reach the program
 * once, and tare stops when the program does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct signal_relay {
    pid_t program;
    pid_t witness;
    int witness_socket;
    bool was_interrupted; /* By Ctrl-C. */
    int stop_signal;      /* The last that asked tare to end, or 0. */
    int fatal_signal;     /* The one that the program has died of, or 0. */
};

/* It forks, so no other thread may be at work. All signals must be blocked. */
struct signal_relay signal_relay_start(pid_t program);
/* Returns true once the program has ended, leaving it to be reaped; or false at the deadline. */
bool signal_relay_wait(struct signal_relay *relay, int64_t deadline_ns);
void signal_relay_stop(struct signal_relay *relay);
/* Does all three, for a child that is no longer being recorded. */
void signal_relay_until_end(pid_t program);
