/* namesakes: functions that have the same name in the same module, such as static functions of
 * different source files.
 *
 * Some formats give a source file with each cost. A second file under one name may then be another
 * function, or only code that was inlined from a header. Their readers first make a function for
 * each name and file, and then call namesakes_join to put the inlined code back. */
#pragma once

#include "formats/profile_builder.h"

/* How sure a reader is that a function's file is the one that defines it. */
enum definition { DEFINITION_UNLIKELY, DEFINITION_LIKELY, DEFINITION_CERTAIN };
typedef enum definition definition_test(const struct function *function);

/* In each group of namesakes, the definitions are those that `test` rates highest, unless that is
 * DEFINITION_UNLIKELY. If there is exactly one, the rest of the group becomes part of it. Otherwise
 * the rest becomes one function. Functions are renumbered, so earlier indexes are no longer valid.
 */
void namesakes_join(struct profile *profile, definition_test *test);

/* A test for files in any language: rules out headers, and functions without a file. */
definition_test namesakes_test_by_header;
/* A test for machine code whose lines come from debug information: accepts only C, C++ and Fortran
 * source files. Other compilers inline across files freely, and give each function a unique name.
 */
definition_test namesakes_test_by_source;

/* Returns an array that says for each function whether it has a namesake. The caller frees it. */
bool *namesakes_find(const struct profile *profile);
/* If namesakes remain after a join that had only file names to go by, adds a note that says so. */
void namesakes_note_guess(struct profile_builder *builder);
