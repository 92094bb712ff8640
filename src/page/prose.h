/* prose: catches what a report prints, so that the page uses the terminal's own words. */
#pragma once

#include "page/archive.h"

struct prose {
    FILE *out;
    struct style style; /* Plain, with each paragraph on one line. */
    char *text;
    size_t size_bytes;
};

void prose_open(struct prose *prose);
char *prose_close(struct prose *prose);        /* The caller frees the text. */
json_t *prose_paragraphs(struct prose *prose); /* Closes it too. */
