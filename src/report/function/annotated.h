/* annotated: prints source lines with their times. */
#pragma once

#include "report/function/listing.h"
#include "report/text/text.h"

struct annotated_format {
    struct scale scale, waiting_scale;
    bool is_complete; /* If false, only the most expensive inlined functions are printed. */
};

/* Prints `listings`, a result of listings_of(), each after an empty line. */
void annotated_print(FILE *out, const struct style *style, const struct scope *scope,
                     const GArray *listings, struct annotated_format format);
