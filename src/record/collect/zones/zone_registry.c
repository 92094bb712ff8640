#include "record/collect/zones/zone_registry.h"

#include "base/interner.h"
#include "profile/merge.h"

struct zone_registry {
    struct profile *rows;
    struct interner texts, zones, paths, probes, quantities;
};

struct zone_registry *zone_registry_new(void)
{
    struct zone_registry *registry = g_new0(struct zone_registry, 1);
    registry->rows = profile_new();
    return registry;
}

void zone_registry_free(struct zone_registry *registry)
{
    struct interner *interners[] = { &registry->texts, &registry->zones, &registry->paths,
                                     &registry->probes, &registry->quantities };
    for (size_t i = 0; i < G_N_ELEMENTS(interners); i++)
        interner_clear(interners[i]);
    profile_free(registry->rows);
    g_free(registry);
}

struct profile *zone_registry_copy(const struct zone_registry *registry)
{
    struct profile *copy = profile_new();
    profile_append(copy, registry->rows);
    return copy;
}

const char *zone_registry_text(struct zone_registry *registry, const char *text)
{
    return profile_text(registry->rows, text);
}

static const char *text_if_any(struct zone_registry *registry, const char *text)
{
    return *text ? zone_registry_text(registry, text) : NULL;
}

static uint32_t number_of(struct zone_registry *registry, const char *text)
{
    return interner_add(&registry->texts, (uintptr_t)text);
}

static int32_t add(struct interner *interner, uint64_t key, GArray *table, const void *row)
{
    uint32_t number = interner_add(interner, key);
    return number < table->len ? (int32_t)number : profile_add(table, row);
}

static char *display_name(const struct label *label)
{
    if (!label->is_rest)
        return g_strdup(label->name);
    g_autofree char *file = g_path_get_basename(label->file);
    return label->line ? g_strdup_printf("[other names at %s:%u]", file, label->line)
                       : g_strdup(ZONE_REGISTRY_REST);
}

static const char *name_of(struct zone_registry *registry, const struct label *label)
{
    g_autofree char *name = display_name(label);
    return zone_registry_text(registry, name);
}

int32_t zone_registry_zone(struct zone_registry *registry, const struct label *label)
{
    struct zone zone = { .name = name_of(registry, label),
                         .group = text_if_any(registry, label->group),
                         .file = text_if_any(registry, label->file),
                         .line = label->line };
    uint64_t key = interner_pair(number_of(registry, zone.name), number_of(registry, zone.group));
    return add(&registry->zones, key, registry->rows->zones, &zone);
}

int32_t zone_registry_path(struct zone_registry *registry, int32_t parent, int32_t zone)
{
    return add(&registry->paths, interner_pair((uint32_t)parent, (uint32_t)zone),
               registry->rows->zone_paths, &(struct zone_path){ parent, zone });
}

static int32_t add_quantity(struct zone_registry *registry, struct quantity quantity)
{
    uint64_t key = interner_pair(number_of(registry, quantity.name), (uint32_t)quantity.argument);
    return add(&registry->quantities, key, registry->rows->quantities, &quantity);
}

int32_t zone_registry_value(struct zone_registry *registry, const struct label *label)
{
    return add_quantity(registry, (struct quantity){ .name = name_of(registry, label),
                                                     .argument = PROFILE_NONE,
                                                     .is_address = false,
                                                     .file = text_if_any(registry, label->file),
                                                     .line = label->line });
}

int32_t zone_registry_probe(struct zone_registry *registry, const char *name)
{
    struct probe probe = { .name = zone_registry_text(registry, name) };
    return add(&registry->probes, (uintptr_t)probe.name, registry->rows->probes, &probe);
}

struct probe *zone_registry_probe_row(struct zone_registry *registry, int32_t probe)
{
    return PROFILE_ROW(registry->rows->probes, probe, probe);
}

int32_t zone_registry_argument(struct zone_registry *registry, int32_t probe, int32_t argument,
                               bool is_address)
{
    return add_quantity(registry,
                        (struct quantity){ .name = zone_registry_probe_row(registry, probe)->name,
                                           .argument = argument,
                                           .is_address = is_address });
}
