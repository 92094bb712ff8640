/* scratch: a private folder for one test, and shell commands run in it. */
#pragma once

#include <glib.h>

typedef struct scratch {
    char *dir;
} Scratch;

struct scratch *scratch_new(void);
void scratch_free(struct scratch *scratch); /* Removes the folder. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

char *scratch_path(const struct scratch *scratch, const char *name);

typedef struct outcome {
    int status; /* As a shell gives it: 128+N after signal N. */
    char *out, *err;
} Outcome;

void outcome_free(struct outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* Runs a line of sh in the folder, with $TESTS naming the tests' folder and $TARE the program. */
struct outcome *scratch_try(const struct scratch *scratch, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
/* The same, but a status other than 0 fails the test. */
void scratch_run(const struct scratch *scratch, const char *format, ...) G_GNUC_PRINTF(2, 3);
