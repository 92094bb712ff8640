#include "record/target/core_load.h"

#include "profile/profile.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A core's line in /proc/stat starts with these times, in clock ticks. */
enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPTS, SOFT_INTERRUPTS, FIELDS };

struct core_load core_load_read(void)
{
    cpu_set_t allowed;
    g_autofree char *text = NULL;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (struct core_load){ PROFILE_NONE, NAN };
    if (!g_file_get_contents("/proc/stat", &text, NULL, NULL))
        return (struct core_load){ CPU_COUNT(&allowed), NAN };
    double ticks = 0;
    for (char *at = text; (at = strstr(at, "\ncpu"));) {
        unsigned long core = strtoul(at + strlen("\ncpu"), &at, 10);
        for (int field = 0; field < FIELDS && CPU_ISSET(core, &allowed); field++) {
            double value = (double)strtoull(at, &at, 10);
            ticks += field == IDLE || field == IO_WAIT ? 0 : value;
        }
    }
    /* gVisor gives 0 for every time. */
    return (struct core_load){ CPU_COUNT(&allowed),
                               ticks > 0 ? ticks / (double)sysconf(_SC_CLK_TCK) : NAN };
}
