#include "record/collect/collector.h"

#include "base/fail.h"

#define AS_ADDRESS(name) &name##_collector,
#define AS_NAME(name) #name,
const struct collector *collectors[COLLECTOR_COUNT] = { COLLECTORS(AS_ADDRESS) };
static const char *const names[COLLECTOR_COUNT + 1] = { COLLECTORS(AS_NAME) };

/* Each has no functions. It keeps its state, all zeros, because other collectors may look at it. */
static struct collector skipped[COLLECTOR_COUNT];

bool collector_skip(const char *name, GError **err)
{
    for (int id = 0; id < COLLECTOR_COUNT; id++) {
        if (!g_str_equal(name, names[id]))
            continue;
        skipped[id] =
            (struct collector){ .thread_state_bytes = collectors[id]->thread_state_bytes,
                                .process_state_bytes = collectors[id]->process_state_bytes,
                                .recording_state_bytes = collectors[id]->recording_state_bytes };
        collectors[id] = &skipped[id];
        return true;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return fail(err, "there is no collector named '%s'; the collectors are %s", name, list);
}

bool collector_is_skipped(int id)
{
    return collectors[id] == &skipped[id];
}
