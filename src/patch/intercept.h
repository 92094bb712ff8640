/* intercept: plans to lead the instructions that the runtime must see to it, wherever in a module
 * they are. Those are `syscall`, unless its number is surely harmless, rdgsbase and wrgsbase.
 * channel/detour.h describes the way there. Nothing is intercepted on AArch64. */
#pragma once

#include "patch/detour.h"

enum intercept_scope {
    INTERCEPT_ALL,
    INTERCEPT_SIGNALS, /* Only the calls that sampling needs to see. */
};

struct intercepts {
    struct plan *plan;     /* Linking needs a handler for each trampoline_call. */
    GArray *kept;          /* Of kept_code. */
    GArray *taken_entries; /* Of uint64_t: the functions whose first bytes the plan changes. */
    bool may_set_actions;  /* Some instruction that was found may call rt_sigaction. */
    bool has_missed, missed_may_set_actions; /* The plan leaves one out, for lack of room. */
};

struct intercepts *intercepts_plan(struct binary *binary, enum intercept_scope scope);
void intercepts_free(struct intercepts *intercepts); /* Accepts NULL. */

/* What each architecture supplies: it fills in empty intercepts. */
void machine_intercept(struct intercepts *intercepts, struct binary *binary,
                       enum intercept_scope scope);
