/* formats: a table as text, JSON or CSV. Write errors are left in the stream. */
#pragma once

#include "report/table.h"

#include <stdio.h>

void plain_print(FILE *out, const struct table *table);
void json_print(FILE *out, const struct table *table); /* Within the rest of the document. */
void csv_print(FILE *out, const struct table *table);

enum { FORMAT_DIGITS = 12 }; /* Of a real number in JSON and CSV: enough to hide rounding noise. */

/* Whether a number of this column is written as an integer. */
static inline bool format_is_whole(const struct column *column, double number)
{
    return (column->type == COLUMN_ID || column->type == COLUMN_COUNT) && number < 0x1p63 &&
           number == (double)(int64_t)number;
}
