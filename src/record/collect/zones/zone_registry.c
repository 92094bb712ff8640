#include "record/collect/zones/zone_registry.h"

#include "base/interner.h"
#include "profile/merge.h"

struct glossary {
    struct profile *rows;
    struct index texts, zones, paths, probes, quantities;
};

struct glossary *glossary_new(void)
{
    struct glossary *glossary = g_new0(struct glossary, 1);
    glossary->rows = profile_new();
    return glossary;
}

void glossary_free(struct glossary *glossary)
{
    struct index *indexes[] = { &glossary->texts, &glossary->zones, &glossary->paths,
                                &glossary->probes, &glossary->quantities };
    for (size_t i = 0; i < G_N_ELEMENTS(indexes); i++)
        index_clear(indexes[i]);
    profile_free(glossary->rows);
    g_free(glossary);
}

struct profile *glossary_copy(const struct glossary *glossary)
{
    struct profile *copy = profile_new();
    profile_append(copy, glossary->rows);
    return copy;
}

const char *glossary_text(struct glossary *glossary, const char *text)
{
    return profile_text(glossary->rows, text);
}

static const char *text_if_any(struct glossary *glossary, const char *text)
{
    return *text ? glossary_text(glossary, text) : NULL;
}

static uint32_t number_of(struct glossary *glossary, const char *text)
{
    return index_add(&glossary->texts, (uintptr_t)text);
}

static int32_t add(struct index *index, uint64_t key, GArray *table, const void *row)
{
    uint32_t number = index_add(index, key);
    return number < table->len ? (int32_t)number : profile_add(table, row);
}

static char *spell(const struct label *label)
{
    if (!label->is_rest)
        return g_strdup(label->name);
    g_autofree char *file = g_path_get_basename(label->file);
    return label->line ? g_strdup_printf("[other names at %s:%u]", file, label->line)
                       : g_strdup(GLOSSARY_REST);
}

static const char *name_of(struct glossary *glossary, const struct label *label)
{
    g_autofree char *name = spell(label);
    return glossary_text(glossary, name);
}

int32_t glossary_zone(struct glossary *glossary, const struct label *label)
{
    struct zone zone = { name_of(glossary, label), text_if_any(glossary, label->group),
                         text_if_any(glossary, label->file), label->line };
    uint64_t key = index_pair(number_of(glossary, zone.name), number_of(glossary, zone.group));
    return add(&glossary->zones, key, glossary->rows->zones, &zone);
}

int32_t glossary_path(struct glossary *glossary, int32_t parent, int32_t zone)
{
    return add(&glossary->paths, index_pair((uint32_t)parent, (uint32_t)zone),
               glossary->rows->zone_paths, &(struct zone_path){ parent, zone });
}

static int32_t add_quantity(struct glossary *glossary, struct quantity quantity)
{
    uint64_t key = index_pair(number_of(glossary, quantity.name), (uint32_t)quantity.argument);
    return add(&glossary->quantities, key, glossary->rows->quantities, &quantity);
}

int32_t glossary_value(struct glossary *glossary, const struct label *label)
{
    return add_quantity(glossary,
                        (struct quantity){ name_of(glossary, label), PROFILE_NONE, false,
                                           text_if_any(glossary, label->file), label->line });
}

int32_t glossary_probe(struct glossary *glossary, const char *name)
{
    struct probe probe = { .name = glossary_text(glossary, name) };
    return add(&glossary->probes, (uintptr_t)probe.name, glossary->rows->probes, &probe);
}

struct probe *glossary_probe_row(struct glossary *glossary, int32_t probe)
{
    return PROFILE_ROW(glossary->rows->probes, probe, probe);
}

int32_t glossary_argument(struct glossary *glossary, int32_t probe, int32_t argument,
                          bool is_address)
{
    return add_quantity(glossary, (struct quantity){ glossary_probe_row(glossary, probe)->name,
                                                     argument, .is_address = is_address });
}
