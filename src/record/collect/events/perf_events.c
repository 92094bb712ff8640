#include "record/collect/events/perf_events.h"

#include "base/fail.h"

#include <linux/perf_event.h>
#include <unistd.h>

#define SOFTWARE(id) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##id
#define HARDWARE(id) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##id
#define READ_MISSES(cache)                                                                         \
    .type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_##cache |                            \
                                          PERF_COUNT_HW_CACHE_OP_READ << 8 |                       \
                                          PERF_COUNT_HW_CACHE_RESULT_MISS << 16

static const struct perf_ring_event events[] = {
    { "page-faults", SOFTWARE(PAGE_FAULTS) },
    { "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
    { "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
    { "context-switches", SOFTWARE(CONTEXT_SWITCHES), .is_in_kernel = true },
    { "cpu-migrations", SOFTWARE(CPU_MIGRATIONS), .is_in_kernel = true },
    { "cycles", HARDWARE(CPU_CYCLES) },
    { "instructions", HARDWARE(INSTRUCTIONS) },
    { "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
    { "branch-misses", HARDWARE(BRANCH_MISSES) },
    { "cache-references", HARDWARE(CACHE_REFERENCES) },
    { "cache-misses", HARDWARE(CACHE_MISSES) },
    { "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
    { "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
    { "L1-dcache-load-misses", READ_MISSES(L1D) },
    { "L1-icache-load-misses", READ_MISSES(L1I) },
    { "LLC-load-misses", READ_MISSES(LL) },
    { "dTLB-load-misses", READ_MISSES(DTLB) },
    { "iTLB-load-misses", READ_MISSES(ITLB) },
};

bool perf_events_find(const char *name, struct perf_ring_event *event, GError **err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        if (g_str_equal(events[i].name, name)) {
            *event = events[i];
            return true;
        }
        g_string_append_printf(names, "%s, ", events[i].name);
    }
    guint64 config = 0;
    if (*name != 'r' || !g_ascii_string_to_unsigned(name + 1, 16, 0, G_MAXUINT64, &config, NULL))
        return fail(err, "there is no event named '%s'; choose from %sor a raw code such as r01c2",
                    name, names->str);
    *event = (struct perf_ring_event){ .name = name, .type = PERF_TYPE_RAW, .config = config };
    return true;
}

bool perf_events_check(char *const *names, GError **err)
{
    for (; names && *names; names++) {
        struct perf_ring_event event;
        if (!perf_events_find(*names, &event, err))
            return false;
        struct perf_ring *trial = perf_ring_open_event(getpid(), &event, err);
        if (!trial) {
            g_prefix_error(err, "cannot sample %s: ", *names);
            return false;
        }
        perf_ring_close(trial);
    }
    return true;
}
