/* values: the values that the program has reported, and its probes' hits and arguments. Like
 * zones, they come from the runs that give times. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"
#include "analysis/stats/spread.h"

struct quantity_row {
    struct location location; /* Only its file and line are set. */
    const char *name;
    int32_t argument;
    bool is_address;      /* If true, only spread.n is known. */
    struct spread spread; /* Pools the values of all runs, so n is their sum. */
    double left_out;
};

struct probe_row {
    const char *name, *missed;
    double hits;
};

/* Returns an array of struct quantity_row for the values, ordered by name. */
GArray *value_rows(const struct scope *scope);
/* Returns an array of struct quantity_row for the probes' arguments, ordered by name and number. */
GArray *argument_rows(const struct scope *scope);
/* Returns an array of struct probe_row, with the most hits first. */
GArray *probe_rows(const struct scope *scope);
