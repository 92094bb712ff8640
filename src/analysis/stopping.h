/* stopping: in what order commands take turns, and when they have run often enough. Each look at
 * the times is another chance to be fooled, so the looks share one risk of 5%. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum stop {
    STOP_AS_PLANNED, /* The number of runs was fixed beforehand. */
    STOP_NOT_YET,
    STOP_SETTLED, /* Each ratio is clearly not 1, or is known to be within 2% of it. */
    STOP_AT_LIMIT,
    STOP_INTERRUPTED,
};
