/* units: the kinds of unit that an amount can have, and how people read each.
 *
 * A unit is a text: "s" for time, "bytes" for sizes, and otherwise the name of what is counted,
 * such as "faults". The HTML page is given the same table, so both write an amount alike. */
#pragma once

#include <stdbool.h>

#define UNIT_SECONDS "s"
#define UNIT_BYTES "bytes"

enum unit_kind { UNIT_KIND_TIME, UNIT_KIND_BYTES, UNIT_KIND_COUNT, UNIT_KINDS };

/* One way to write an amount, such as "ms". */
struct unit_step {
    const char *symbol;
    double per_unit; /* How many steps make one unit: 1000 for "ms". */
};

struct unit_format {
    const char *unit; /* NULL for counts, whose unit is any other text. */
    /* The steps in ascending order, each 1000 times the one before. The list ends at one without a
     * symbol. Counts have no steps, and are written in full. */
    struct unit_step steps[6];
    bool is_whole; /* The smallest step cannot be divided, so it is written without decimals. */
};

extern const struct unit_format unit_formats[UNIT_KINDS];

enum unit_kind unit_kind_of(const char *unit); /* NULL is a count. */

/* The caller frees the results of these two. */
/* Returns the amount to three digits in the step that suits it, or a count in full and without its
 * unit: "13.0 ns", "3.00 GB" or "38,400,112". */
char *unit_format_amount(enum unit_kind kind, double amount);
/* Like unit_format_amount, but a count is followed by `unit`, unless that is NULL. */
char *unit_format_named(const char *unit, double amount);
