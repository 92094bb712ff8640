/* values: the values that the program has reported, and its probes' hits and arguments. Like
 * zones, they come from the runs that give times. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"
#include "analysis/stats/spread.h"

struct quantity_row {
    struct location location; /* Without a function. */
    const char *name;
    int32_t argument;
    bool is_address;      /* Then it has only its n. */
    struct spread spread; /* Pooled, never divided to make a mean. */
    double left_out;
};

struct probe_row {
    const char *name, *missed;
    double hits;
};

GArray *value_rows(const struct scope *scope);    /* Of quantity_row, by name. */
GArray *argument_rows(const struct scope *scope); /* The same, and then by argument. */
GArray *probe_rows(const struct scope *scope);    /* Of probe_row, by hits. */
