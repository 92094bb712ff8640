/* doc_writer: paragraphs and tables, written once for a terminal and for Markdown. It escapes
 * whatever it is given, and puts an empty line between blocks. */
#pragma once

#include "report/text/grid.h"

struct doc_writer {
    FILE *out;
    struct style style;
    bool is_markdown;
    bool has_begun;
};

struct doc_writer doc_writer_begin(FILE *out, bool is_markdown);
/* Both free the text. A lead stands out. */
void doc_writer_lead(struct doc_writer *writer, char *text);
void doc_writer_paragraph(struct doc_writer *writer, char *text);
void doc_writer_list(struct doc_writer *writer, const GPtrArray *sentences);

struct doc_writer_column {
    struct grid_column grid;
    bool is_code; /* Names and paths. */
};

/* The cells come row by row, and NULL is an empty one. Columns that say nothing are left out. */
void doc_writer_table(struct doc_writer *writer, const struct doc_writer_column *columns,
                      guint count, const GPtrArray *cells);
