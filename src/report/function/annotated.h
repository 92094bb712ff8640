/* annotated: listings as text. */
#pragma once

#include "report/function/listing.h"
#include "report/text/text.h"

struct annotated_format {
    struct scale scale, waiting_scale;
    bool is_complete; /* Or else with only the heaviest of what was inlined. */
};

/* One function's, each after an empty line. */
void annotated_print(FILE *out, const struct style *style, const struct scope *scope,
                     const GArray *listings, struct annotated_format format);
