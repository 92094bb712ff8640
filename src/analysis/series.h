/* series: what each function, wait, piece of GPU work and zone of one side took, run by run. */
#pragma once

#include "analysis/matching.h"

struct series {
    const char *name, *kind;
    struct site site;
    double *amounts; /* For each run that gives times; NULL if all are 0. */
    double mean, samples;
    double calls;     /* In the mean run. */
    bool is_exact;    /* Its amounts do not come from samples. */
    bool was_seen;    /* On a stack, if not on top. */
    bool was_inlined; /* Code of this name ran inside another function. */
    struct wait wait;
    double idle; /* The part of the mean. */
};

/* Tables of struct series, whose keys agree between sides. */
typedef struct dossier {
    const struct side *side;
    GHashTable *topics[TOPIC_COUNT];
    /* Whether calls were counted in the modules of each home; NULL if none or only some were. */
    GHashTable *counted_homes;
} Dossier;

struct dossier *dossier_new(const struct side *side, const struct match *matches,
                            GStringChunk *names);
void dossier_free(struct dossier *dossier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dossier, dossier_free)

/* Whether a function of another side's module would be in the dossier, had it been called. */
bool dossier_would_count(const struct dossier *dossier, const struct module *module);
