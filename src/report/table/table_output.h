/* table_output: prints a table as text, JSON or CSV. The caller checks the stream for write
 * errors. */
#pragma once

#include "report/table/table.h"

#include <stdio.h>

void table_text_print(FILE *out, const struct table *table);
/* Prints an empty line and the table in the summary's short form, or nothing if it has no rows. */
void table_text_print_section(FILE *out, const struct style *style, const struct table *table);
/* Prints the whole JSON document, of which the table is one array. */
void json_print(FILE *out, const struct table *table);
void csv_print(FILE *out, const struct table *table);
/* Appends one CSV cell, quoted and escaped so that a spreadsheet cannot run it as a formula. */
void csv_append_text(GString *line, const char *text, bool terminal);

/* The significant digits of a real number in JSON and CSV. More would show rounding noise. */
#define FORMAT_DIGITS 12

/* Appends a number or flag as JSON and CSV write it. If it is unknown, appends nothing and returns
 * false. */
bool format_append_number(GString *line, const struct column *column, double number);
