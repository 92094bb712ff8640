/* zones: the columns of zones, values and probes, and what to know when reading them. */
#pragma once

#include "report/table/view.h"

extern const struct column zone_columns[], zone_tree_columns[], value_columns[], probe_columns[],
    argument_columns[];

/* The clock's cost, and the calls that did not end as usual; nothing if there are no zones. */
void zones_print_caveats(FILE *out, const struct style *style, const struct scope *scope);
/* Under a view: that, or how to get what it lacks. */
void zones_remark_on_zones(FILE *out, const struct style *style, const struct scope *scope);
void zones_remark_on_values(FILE *out, const struct style *style, const struct scope *scope);
void zones_remark_on_probes(FILE *out, const struct style *style, const struct scope *scope);
