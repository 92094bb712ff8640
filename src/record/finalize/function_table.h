/* function_table: makes a profile's rows for modules and functions, each once, as sites ask for
 * them. */
#pragma once

#include "profile/profile.h"
#include "record/finalize/symbolizer.h"

struct functions;
/* Perf maps older than started belong to some earlier process. */
struct functions *functions_new(struct profile *profile, struct names *names, time_t started);
/* Adds what is left: the counted modules, the functions refused in them, and notes on modules. */
void functions_finish(struct functions *functions);

int32_t functions_at(struct functions *functions, const struct named_site *site);
int32_t functions_inlined(struct functions *functions, uint32_t image,
                          const struct source_frame *frame);
