#include "report/table/table_output.h"

#include <math.h>

/* printf takes most of the time of a large report, and most cells are whole. */
static void append_whole(GString *line, uint64_t number)
{
    char digits[sizeof "18446744073709551615"], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(line, first, end - first);
}

bool format_append_number(GString *line, const struct column *column, double number)
{
    if (column->type == COLUMN_FLAG) {
        g_string_append(line, number != 0 ? "true" : "false");
    } else if (number >= 0 && number < 0x1p63 && number == floor(number)) {
        append_whole(line, (uint64_t)number);
        if (column->type != COLUMN_ID && column->type != COLUMN_COUNT &&
            column->type != COLUMN_BYTES)
            g_string_append(line, ".0"); /* So that a reader gives a column one type. */
    } else if (isfinite(number)) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append(
            line, g_ascii_formatd(text, sizeof text, "%." G_STRINGIFY(FORMAT_DIGITS) "g", number));
    } else {
        return false;
    }
    return true;
}
