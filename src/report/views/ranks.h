/* ranks: a job's ranks as tables and sentences. */
#pragma once

#include "analysis/ranks/imbalance.h"
#include "report/table/view.h"

extern const struct column rank_columns[], imbalance_columns[], thread_imbalance_columns[],
    mpi_columns[];

/* Prints the summary's lines about ranks, or nothing if the scope has none. */
void ranks_print_overview(FILE *out, const struct style *style, const struct scope *scope);

/* These print the remarks under the views ranks, imbalance and mpi. */
void ranks_remark(FILE *out, const struct style *style, const struct scope *scope);
void ranks_remark_on_mpi(FILE *out, const struct style *style, const struct scope *scope);
void ranks_remark_on_imbalance(FILE *out, const struct style *style, const struct scope *scope);

/* Writes the title and a spread, such as "1.2 s, from 0.8 s in rank 3 to 2.0 s in rank 5". A spread
 * that is 0 or unknown is left out. */
void ranks_print_extent(FILE *out, const struct style *style, const char *title,
                        struct extent extent, const char *unit);
