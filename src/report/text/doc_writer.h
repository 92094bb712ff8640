/* doc_writer: paragraphs and tables, written once for a terminal and for Markdown. It escapes
 * whatever it is given, and puts an empty line between blocks. */
#pragma once

#include "report/text/grid.h"

struct writeup {
    FILE *out;
    struct style style;
    bool is_markdown;
    bool has_begun;
};

struct writeup writeup_begin(FILE *out, bool is_markdown);
/* Both free the text. A lead stands out. */
void writeup_lead(struct writeup *writeup, char *text);
void writeup_paragraph(struct writeup *writeup, char *text);
void writeup_list(struct writeup *writeup, const GPtrArray *sentences);

struct writeup_column {
    struct grid_column grid;
    bool is_code; /* Names and paths. */
};

/* The cells come row by row, and NULL is an empty one. Columns that say nothing are left out. */
void writeup_table(struct writeup *writeup, const struct writeup_column *columns, guint count,
                   const GPtrArray *cells);
