/* function_detail: one function's figures, callers, callees, waits and source, as text. */
#pragma once

#include "analysis/calls/flat.h"
#include "report/function/listing.h"
#include "report/text/text.h"

/* A selection, and what all portraits from it share. */
struct angle {
    struct scope *scope;
    GArray *functions;    /* Of flat_row. */
    GArray *arcs;         /* Of caller_row, in the metric */
    GArray *waiting_arcs; /* and in blocked time. */
    struct listings *listings;
    GArray *imbalance; /* Of imbalance_row. */
};

struct angle *angle_new(const struct profile *profile, struct selection selection,
                        char *const *source_folders, GError **err);
void angle_free(struct angle *angle);

void function_detail_print(FILE *out, const struct style *style, struct angle *angle,
                           const struct flat_row *row, bool is_complete);
