/* parts: what goes into a page's archive. web/page.js has the type of each. Scopes are of the whole
 * profile, and rows keep the numbers that they have there. */
#pragma once

#include "analysis/compare/comparison.h"
#include "page/archive.h"

/* The run, its threads and metrics, and the sentences of the summary. */
void about_pack(struct archive *archive, const struct scope *scope, const GArray *functions);

/* Each function, with what the page cannot add up for itself. The rows are of struct flat_row. */
void functions_pack(struct archive *archive, const struct scope *scope, const GArray *rows);
json_t *functions_describe(const struct profile *profile, int32_t index);

/* The call tree, with each thread's costs and counts, from which the page adds up a selection. */
void stacks_pack(struct archive *archive, const struct scope *scope);
extern const struct field cost_fields[];

/* Each function's lines, and their text as far as there is room. */
void sources_pack(struct archive *archive, const struct scope *scope, bool has_text,
                  char *const *folders);

/* The views of `tare report` that do not divide stacks: waits, zones, the GPU and so on. */
void tables_pack(struct archive *archive, const struct scope *scope);

/* How single calls vary, for timed functions, zones and work on a GPU. */
void histograms_pack(struct archive *archive, const struct scope *scope);

/* Ranks by functions, in each metric. Nothing without several ranks. */
void heat_pack(struct archive *archive, const struct scope *scope);

/* Fails if the timeline is damaged. */
bool lanes_pack(struct archive *archive, const struct scope *scope, GError **err);

/* Comes after the parts of `after`. `before` is the selection that was compared. */
void contrast_pack(struct archive *archive, const struct comparison *comparison,
                   const struct scope *before, const struct scope *after);

/* The parts of each C++ name. Call it last, since it finds the names in the archive. */
void names_pack(struct archive *archive);

/* Returns a cost's weight in the scope, or 0 if the page has no use for it. */
static inline double parts_cost_weight(const struct scope *scope, const struct cost *cost)
{
    return PROFILE_ROW(scope->profile->measures, measure, cost->measure)->is_internal
               ? 0
               : scope->measure_weights[cost->measure].of_threads[cost->thread];
}

static inline int32_t parts_wait_kind(const struct profile *profile, int32_t wait)
{
    return wait == PROFILE_NONE ? WAIT_OTHER : PROFILE_ROW(profile->waits, wait, wait)->kind;
}
