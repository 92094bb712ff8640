/* changes: joins two sides' series into rows, and tests each for more than noise. */
#pragma once

#include "analysis/series.h"

/* Fills in an array of struct change for each topic. The risk is that of any false alarm in them.
 */
void changes_find(const struct dossier *before, const struct dossier *after, bool is_paired,
                  double risk, GArray *changes[TOPIC_COUNT]);
