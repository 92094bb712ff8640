/* stack_ids: answers a thread that asks for the number of its stack (see channel/stack_id.h). */
#pragma once

#include "record/target/thread.h"

struct known_place {
    pid_t tid;
    uint32_t node;
};

/* For the sample that the thread's ring has just given. */
void places_answer(struct watch *watch, const struct sample *sample);
/* A number that was never given out has no thread, and a cut stack. */
struct known_place places_at(struct watchers *watchers, uint32_t number);
