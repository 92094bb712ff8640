/* table_output: a table as text, JSON or CSV. Write errors are left in the stream. */
#pragma once

#include "report/table/table.h"

#include <stdio.h>

void plain_print(FILE *out, const struct table *table);
/* An empty line and the table as the summary has it, or nothing if it has no rows. */
void plain_print_section(FILE *out, const struct style *style, const struct table *table);
void json_print(FILE *out, const struct table *table); /* Within the rest of the document. */
void csv_print(FILE *out, const struct table *table);
/* One cell, which stays text in a spreadsheet. */
void csv_append_text(GString *line, const char *text, bool terminal);

#define FORMAT_DIGITS 12 /* Of a real number in JSON and CSV: enough to hide rounding noise. */

/* A number or flag as JSON and CSV write it. False, with nothing written, if it is unknown. */
bool format_append_number(GString *line, const struct column *column, double number);
