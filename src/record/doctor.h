/* doctor: tries what tare needs of this machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct finding {
    const char *title;
    bool is_fine;
    char *text; /* What works, or else what is missing and how to get it. */
};

/* Returns findings, whose texts are freed with the array. */
GArray *doctor_run(void);
