/* patches: applies what the recorder has planned, and keeps the edits so that they can be undone.
 */
#pragma once

#include "runtime/runtime.h"

#include <stdbool.h>

/* These return an address or 0, or else minus an error number. */
int64_t patches_reserve(const struct rpc_command *command);
/* Reads the rest of the order from the socket. It changes everything or nothing. */
int64_t patches_apply(int socket, const struct patch_command *command);
void patches_release(uint64_t area, uint64_t size_bytes);

struct original {
    uint64_t pc;
    int sp_adjust_bytes;
};

/* What pc stands for, if it lies in copied code. */
bool patches_find_original(uint64_t pc, struct original *original);

/* A patch that has been applied. */
struct patch {
    struct patch_command command;
    struct address_span
        replaced; /* The pages of its module that the program has last mapped anew. */
    size_t mapped_bytes;
    struct patch_edit edits[]; /* By rising address. */
};

/* Whether a patched module may have code, or a GOT that we bypass, in the span. It is quick, and
 * needs no lock. */
bool patches_may_touch(struct address_span span);

/* The lock keeps patches still. Signals must be blocked while it is held. The functions below
 * need it. */
void patches_lock(void);
void patches_unlock(void);
/* Iterates over the patches that may touch the span. Start *next at 0. NULL after the last. */
struct patch *patches_next(size_t *next, struct address_span span);
void patches_forget(struct patch *patch); /* Frees it. Its area stays. */
struct address_span patch_edit_span(const struct patch *patch, const struct patch_edit *edit);
/* Finds the edits that overlap the span, which are those from *first up to *end. */
void patch_find_edits(const struct patch *patch, struct address_span span,
                      const struct patch_edit **first, const struct patch_edit **end);
void patch_drop_edits(struct patch *patch, const struct patch_edit *first,
                      const struct patch_edit *end);
