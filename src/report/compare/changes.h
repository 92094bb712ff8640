/* changes: prints the tables of functions, waits, GPU work and zones that explain the difference
 * between two sides. */
#pragma once

#include "analysis/compare/gates.h"
#include "report/compare/request.h"
#include "report/text/doc_writer.h"

/* Prints the tables for one contrast. Returns whether it marked any row with CHANGES_DOUBT,
 * which the caller should then explain. */
bool changes_print(struct doc_writer *writer, const struct comparison *comparison,
                   const struct contrast *contrast, const struct comparison_request *request);
/* Prints the functions that exceeded the gate on calls, if there are any. */
void changes_print_offenders(struct doc_writer *writer, const struct comparison *comparison,
                             const struct gate_result *result);

#define CHANGES_DOUBT "?"
