/* zone_registry: the zones, zone paths, probes and quantities of a whole recording, each once.
 * Their numbers here are also their rows in the profile. */
#pragma once

#include "channel/zone_buffer.h"
#include "profile/profile.h"

#define ZONE_REGISTRY_CUT "[too many paths]"
#define ZONE_REGISTRY_REST "[other names]"

struct zone_registry;

struct zone_registry *zone_registry_new(void);
void zone_registry_free(struct zone_registry *registry);
/* Returns a new profile that has only those four tables, as they are now. The caller frees it. */
struct profile *zone_registry_copy(const struct zone_registry *registry);

/* Returns a copy of `text` that lasts as long as the registry. */
const char *zone_registry_text(struct zone_registry *registry, const char *text);
/* Each of these returns the number of a row, which it adds if it is new. A value and a probe's
 * argument are both quantities. A label's strings must be terminated within their arrays. */
int32_t zone_registry_zone(struct zone_registry *registry, const struct label *label);
int32_t zone_registry_path(struct zone_registry *registry, int32_t parent, int32_t zone);
int32_t zone_registry_value(struct zone_registry *registry, const struct label *label);
int32_t zone_registry_probe(struct zone_registry *registry, const char *name);
/* The result is valid until another probe is added. */
struct probe *zone_registry_probe_row(struct zone_registry *registry, int32_t probe);
int32_t zone_registry_argument(struct zone_registry *registry, int32_t probe, int32_t argument,
                               bool is_address);
