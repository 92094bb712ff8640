/* zone_registry: the zones, paths, probes and quantities of a whole recording, each once. Their
 * numbers are those of the profile's rows. */
#pragma once

#include "channel/zone_buffer.h"
#include "profile/profile.h"

#define GLOSSARY_CUT "[too many paths]"
#define GLOSSARY_REST "[other names]"

struct glossary;

struct glossary *glossary_new(void);
void glossary_free(struct glossary *glossary);
/* A profile with only those four tables, as they are now. */
struct profile *glossary_copy(const struct glossary *glossary);

const char *glossary_text(struct glossary *glossary, const char *text);
/* A label's strings must end within their arrays. */
int32_t glossary_zone(struct glossary *glossary, const struct label *label);
int32_t glossary_path(struct glossary *glossary, int32_t parent, int32_t zone);
int32_t glossary_value(struct glossary *glossary, const struct label *label);
int32_t glossary_probe(struct glossary *glossary, const char *name);
struct probe *glossary_probe_row(struct glossary *glossary, int32_t probe);
int32_t glossary_argument(struct glossary *glossary, int32_t probe, int32_t argument,
                          bool is_address);
