/* detour: plans to lead probes whose site is only a nop to the runtime (see channel/detour.h).
 * It never sets a trap, which would kill a thread that has blocked SIGTRAP. */
#pragma once

#include "binary/elf/probes.h"
#include "patch/plan.h"

#define DETOUR_NO_ROOM "there is no room for a jump at its site"

/* Code that other plans must neither change nor copy. */
struct kept_code {
    uint32_t addr, end;
};

struct detour_plan {
    struct plan *plan;
    /* If not 0, the area must lie there, in the file's own addresses. */
    uint64_t area_addr;
    GArray *sites; /* Of uint32_t: those that it serves. */
};

typedef struct detours {
    GArray *plans;         /* Of detour_plan. Linking needs a handler for each trampoline_call. */
    GArray *kept;          /* Of kept_code, by rising address. */
    const char **refusals; /* For each site, a clause that says why no plan serves it, or NULL. */
} Detours;

/* The sites are by rising address. */
struct detours *detours_plan(struct binary *binary, const struct probe_site *sites, size_t count);
void detours_free(struct detours *detours); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Detours, detours_free)

/* What each architecture supplies: it fills in empty detours. */
void machine_detour(struct detours *detours, struct binary *binary, const struct probe_site *sites,
                    size_t count);
/* For its use: puts the site's struct detour into the plan. */
void detour_describe(struct plan *plan, struct binary *binary, const struct probe_site *site);
