/* memory: the columns of the views of the heap and of memory over time, and the sentences about
 * them. */
#pragma once

#include "analysis/memory.h"
#include "report/table/view.h"

extern const struct column memory_columns[], memory_point_columns[];

void memory_remark(FILE *out, const struct style *style, const struct scope *scope);
void memory_remark_on_points(FILE *out, const struct style *style, const struct scope *scope);
/* For the summary: mentions a large heap, one that kept growing, or much time in the allocator. It
 * prints nothing if there is none of these. `scope` has the CPU time. */
void memory_print_overview(FILE *out, const struct style *style, const struct scope *scope);
/* For `tare show`: prints those of `rows`, from memory_rows(), that are lines of `function`. */
void memory_print_lines(FILE *out, const struct style *style, const struct profile *profile,
                        const GArray *rows, int32_t function);
