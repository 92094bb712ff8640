/* comparison: prints a comparison as text, Markdown or JSON. The caller checks the stream for
 * write errors. */
#pragma once

#include "analysis/compare/gates.h"
#include "report/compare/request.h"

#include <stdio.h>

void comparison_print(FILE *out, const struct comparison *comparison,
                      const struct comparison_request *request);
