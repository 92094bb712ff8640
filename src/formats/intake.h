/* intake: builds a profile from another tool's file. Whatever is named twice is one row, and its
 * amounts add up. Amounts are never negative. */
#pragma once

#include "profile/profile.h"

enum { INTAKE_MAX_MEASURES = 64, INTAKE_MAX_DEPTH = 100000, INTAKE_MAX_ROWS = 30000000 };

typedef struct intake Intake;

struct intake *intake_new(const char *origin);
void intake_free(struct intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)
/* Once. Fails if the profile is past a limit. */
struct profile *intake_finish(struct intake *intake, GError **err);
bool intake_is_full(const struct intake *intake); /* A reader of a stream should then stop. */

struct profile *intake_profile(struct intake *intake);
struct run *intake_run(struct intake *intake);
/* Keeps the first of each topic. */
void intake_note(struct intake *intake, const char *topic, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void intake_note_gap(struct intake *intake, int64_t line);

int32_t intake_measure(struct intake *intake, const char *name, const char *unit);
/* Makes it the default. Otherwise that is the first in seconds, or else the first. */
void intake_prefer(struct intake *intake, int32_t measure);
/* Each of these may be unknown. */
int32_t intake_thread(struct intake *intake, int32_t rank, int32_t pid, int32_t tid,
                      const char *name);
int32_t intake_only_thread(struct intake *intake);
int32_t intake_function(struct intake *intake, const char *name, const char *module);
/* Like intake_function, for a format that can tell apart functions of one name in one module. `id`
 * is any text that differs between them, such as a source file or an address. It may be NULL. */
int32_t intake_function_by_id(struct intake *intake, const char *name, const char *module,
                              const char *id);
bool intake_has_function(struct intake *intake, const char *name); /* Without a module. */
int32_t intake_inlined(struct intake *intake, const char *name, int32_t host); /* A function. */
int32_t intake_value(struct intake *intake, const char *name);
void intake_locate(struct intake *intake, int32_t function, const char *file, uint32_t line);
int32_t intake_node(struct intake *intake, int32_t parent, int32_t function, const char *file,
                    uint32_t line);

void intake_cost(struct intake *intake, struct cost cost);
/* These are for a file without stacks, which they mark the profile as. */
void intake_self(struct intake *intake, struct stated place, int64_t samples);
void intake_state(struct intake *intake, struct stated stated);
void intake_calls(struct intake *intake, int32_t thread, int32_t function, double calls);
void intake_arc(struct intake *intake, int32_t thread, int32_t caller, int32_t callee,
                double calls);
