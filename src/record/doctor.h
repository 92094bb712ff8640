/* doctor: checks which of the things that tare needs work on this machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct finding {
    const char *title;
    bool is_fine;
    char *text; /* What works, or else what is missing and how to get it. */
};

/* Runs every check, and returns an array of struct finding. Freeing the array frees the texts. */
GArray *doctor_run(void);
