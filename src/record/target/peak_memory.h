/* peak_memory: a process's peak resident memory, less what is resident only because of tare.
 *
 * Patching makes all of a module's code resident, and adds trampolines. Without tare, only the code
 * that ran would be, along with the pages that the kernel maps around each fault. The call counts
 * say which code ran, so that part can be estimated and given back.
 *
 * A module that runs from an image (see patch/image.h) has the same pages of code resident as it
 * would without tare, and about the same share of its trampolines. */
#pragma once

#include "profile/profile.h"
#include "record/ipc/shared_memory.h"
#include "record/stack/calltree.h"
#include "record/target/address_space.h"

/* All zeros to begin with. */
struct peak_memory {
    int64_t peak_bytes; /* As the kernel gives it; 0 if the process did not announce its end. */
    int64_t tare_bytes; /* The part of that which is tare's. */
    bool has_left_images;
    struct interner
        used_code; /* The stretches of counted code in which some function was called. */
};

/* Returns the peak resident memory of `pid` in bytes, or 0 if it cannot be read. */
int64_t peak_memory_read(pid_t pid);
/* Forgets the process's peak so far, which patching may have raised for a moment. */
void peak_memory_reset(pid_t pid);
/* Notes which code has run, from the rows of the raw profile's `counts` that start at `first`. */
void peak_memory_note_calls(struct peak_memory *memory, const struct calltree *tree,
                            const GArray *counts, guint first);
/* Reads the peak of a process that has announced its exit or an exec. */
void peak_memory_note_ending(struct peak_memory *memory, pid_t pid,
                             const struct shared_memory *shared);
/* Adds the patches to tare_bytes, once all calls have been noted. */
void peak_memory_finish(struct peak_memory *memory, const struct address_space *space);
