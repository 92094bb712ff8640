/* profile_builder: builds a profile from the contents of another tool's file.
 *
 * The functions that return an int32_t find the row with the given key, add it if it is new, and
 * return its index. Strings are copied. Amounts that are added for the same key are summed, and
 * must not be negative. */
#pragma once

#include "profile/profile.h"

enum { BUILDER_MAX_MEASURES = 64, BUILDER_MAX_DEPTH = 100000, BUILDER_MAX_ROWS = 30000000 };

typedef struct profile_builder ProfileBuilder;

/* `origin` names the tool that wrote the file. The profile starts with one run. */
struct profile_builder *builder_new(const char *origin);
void builder_free(struct profile_builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileBuilder, builder_free)
/* Completes the profile and hands it to the caller. Call it only once. Fails if a limit above is
 * exceeded. */
struct profile *builder_finish(struct profile_builder *builder, GError **err);
/* Returns whether a limit is exceeded. A reader should then stop, and let builder_finish report
 * it. */
bool builder_is_full(const struct profile_builder *builder);

/* The unfinished profile and its only run. The builder still owns them. */
struct profile *builder_profile(struct profile_builder *builder);
struct run *builder_run(struct profile_builder *builder);
/* Adds a note for the user, unless there already is one with this topic. */
void builder_note(struct profile_builder *builder, const char *topic, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Notes that a table has an ellipsis at `line`, where rows were left out. */
void builder_note_gap(struct profile_builder *builder, int64_t line);

int32_t builder_measure(struct profile_builder *builder, const char *name, const char *unit);
/* Makes `measure` the default metric. Without this call, the default is the first measure in
 * seconds, or else the first of all. */
void builder_set_default_measure(struct profile_builder *builder, int32_t measure);
/* The numbers may be PROFILE_NONE, and `name` may be NULL. */
int32_t builder_thread(struct profile_builder *builder, int32_t rank, int32_t pid, int32_t tid,
                       const char *name);
/* The single thread of a file that does not distinguish threads. */
int32_t builder_only_thread(struct profile_builder *builder);
/* `module` may be NULL. A suffix that tare added to the name on export is removed: see
 * qualified_names.h. */
int32_t builder_function(struct profile_builder *builder, const char *name, const char *module);
/* Like builder_function, for a format that can tell apart functions of one name in one module.
 * `id` is any text that differs between them, such as a source file or an address. It may be
 * NULL. */
int32_t builder_function_by_id(struct profile_builder *builder, const char *name,
                               const char *module, const char *id);
/* Returns whether there is a function with this name and no module. */
bool builder_has_function(struct profile_builder *builder, const char *name);
/* An inlined function, in the module of the function `host`. */
int32_t builder_inlined(struct profile_builder *builder, const char *name, int32_t host);
/* A value that the program reported, such as one of TAU's user events. */
int32_t builder_quantity(struct profile_builder *builder, const char *name);
/* Records where a function is defined. The first call with a file counts, and later ones are
 * ignored. */
void builder_set_location(struct profile_builder *builder, int32_t function, const char *file,
                          uint32_t line);
/* A node of the call tree. `parent` is PROFILE_NONE for a root, and `file` may be NULL. */
int32_t builder_node(struct profile_builder *builder, int32_t parent, int32_t function,
                     const char *file, uint32_t line);

void builder_add_cost(struct profile_builder *builder, struct cost cost);
/* For a file without stacks, which states totals directly. Both mark the profile as having no
 * stacks. builder_add_self also adds the row's self amount as a cost. */
void builder_add_self(struct profile_builder *builder, struct stated stated, int64_t samples);
void builder_add_stated(struct profile_builder *builder, struct stated stated);
/* Both round `calls` to a whole number. An arc does not add to its callee's calls. */
void builder_add_calls(struct profile_builder *builder, int32_t thread, int32_t function,
                       double calls);
void builder_add_arc(struct profile_builder *builder, int32_t thread, int32_t caller,
                     int32_t callee, double calls);
