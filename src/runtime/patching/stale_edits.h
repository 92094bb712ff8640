/* stale_edits: copes with a program that writes our edits back after they have been withdrawn.
 *
 * A mocking library often saves a function's first bytes before it calls mprotect. It thus saves
 * our jump, and puts that back when the mock ends. The jump leads to a trampoline, whose direct
 * calls would bypass the next mock. The saved bytes may also hold a redirected call, half of one,
 * or a short jump to an island that has gone.
 *
 * So such edits are undone again when the program next changes the protection of their page, which
 * it usually does right after writing them. For a program that leaves its code writable,
 * trampolines no longer lead to each other, and islands in padding stay in place.
 *
 * The caller must hold the patches' lock. */
#pragma once

#include "runtime/patching/patches.h"

/* Points the calls and jumps from one of the patch's trampolines to another back at the original
 * functions. Call it once the module's code has been restored. */
void stale_edits_unlink_trampolines(const struct patch *patch);
/* Undoes those edits of a withdrawn patch that have reappeared in the span. It may leave their
 * pages writable, so call it only before the program sets the span's protection. */
void stale_edits_undo(const struct patch *patch, struct address_span span);
