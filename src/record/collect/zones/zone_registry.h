/* zone_registry: the zones, paths, probes and quantities of a whole recording, each once. Their
 * numbers are those of the profile's rows. */
#pragma once

#include "channel/zone_buffer.h"
#include "profile/profile.h"

#define ZONE_REGISTRY_CUT "[too many paths]"
#define ZONE_REGISTRY_REST "[other names]"

struct zone_registry;

struct zone_registry *zone_registry_new(void);
void zone_registry_free(struct zone_registry *registry);
/* A profile with only those four tables, as they are now. */
struct profile *zone_registry_copy(const struct zone_registry *registry);

const char *zone_registry_text(struct zone_registry *registry, const char *text);
/* A label's strings must end within their arrays. */
int32_t zone_registry_zone(struct zone_registry *registry, const struct label *label);
int32_t zone_registry_path(struct zone_registry *registry, int32_t parent, int32_t zone);
int32_t zone_registry_value(struct zone_registry *registry, const struct label *label);
int32_t zone_registry_probe(struct zone_registry *registry, const char *name);
struct probe *zone_registry_probe_row(struct zone_registry *registry, int32_t probe);
int32_t zone_registry_argument(struct zone_registry *registry, int32_t probe, int32_t argument,
                               bool is_address);
