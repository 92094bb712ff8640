/* Packs what a comparison adds to the page of its later side: the verdict, the changes, and the
 * earlier side's stacks, translated to the later side's function numbers. */
#include "analysis/compare/matching.h"
#include "analysis/overview.h"
#include "page/parts.h"
#include "report/compare/caveats.h"
#include "report/compare/comparison_json.h"
#include "report/compare/figures.h"
#include "report/compare/verdict.h"

#include <math.h>

struct matching {
    const struct contrast *contrast;
    const struct match *earlier, *later; /* For each function of that side. */
    json_t *functions;
    GHashTable *by_key; /* Maps a match's key to its index in `functions`, plus 1. */
};

static int32_t find(const struct matching *matching, const char *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(matching->by_key, key)) - 1;
}

static void enter(struct matching *matching, const char *key, int32_t number)
{
    g_hash_table_insert(matching->by_key, (void *)key, GINT_TO_POINTER(number + 1));
}

/* Returns, for each function of the later side, the first function that has the same key. */
static json_t *match_later(struct matching *matching)
{
    json_t *same = json_array();
    for (int32_t i = 0; i < (int32_t)json_array_size(matching->functions); i++) {
        const char *key = matching->later[i].key;
        bool is_shown =
            json_string_length(json_object_get(json_array_get(matching->functions, i), "name")) > 0;
        if (is_shown && find(matching, key) == PROFILE_NONE)
            enter(matching, key, i);
        json_array_append_new(same, json_integer(is_shown ? find(matching, key) : i));
    }
    return same;
}

/* Functions that only the earlier side has are appended to the page's functions. */
static void pack_earlier_nodes(struct archive *archive, struct matching *matching,
                               const struct scope *before)
{
    static const struct field fields[] = { { "parent", CODING_RISING },
                                           { "fn", CODING_WHOLE },
                                           { 0 } };
    const struct profile *profile = before->profile;
    struct records *records = archive_records(archive, "earlierNodes", fields);
    for (int32_t i = 0; i < (int32_t)profile->nodes->len; i++) {
        int32_t function = scope_function(before, i);
        const char *key = matching->earlier[function].key;
        if (find(matching, key) == PROFILE_NONE) {
            enter(matching, key, (int32_t)json_array_size(matching->functions));
            json_array_append_new(matching->functions, functions_describe(profile, function));
        }
        RECORDS_ADD(records, PROFILE_ROW(profile->nodes, node, i)->parent, find(matching, key));
    }
}

/* Returns the later side's index for a measure. Two tools may have different names for the compared
 * metric. */
static int32_t match_measure(const struct scope *before, int32_t measure, const char *later_metric,
                             const struct profile *later)
{
    const char *name = PROFILE_ROW(before->profile->measures, measure, measure)->name;
    if (g_str_equal(name, before->selection.metric))
        name = later_metric;
    return measures_find(later, name);
}

static void pack_earlier_costs(struct archive *archive, const struct scope *before,
                               const char *later_metric, const struct profile *later)
{
    struct records *records = archive_records(archive, "earlierCosts", cost_fields);
    for (guint i = 0; i < before->profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(before->profile->costs, cost, i);
        double weight = parts_cost_weight(before, cost);
        if (weight > 0)
            RECORDS_ADD(records, 0, cost->node,
                        match_measure(before, cost->measure, later_metric, later),
                        parts_wait_kind(before->profile, cost->wait), weight * cost->value, 0);
    }
}

static json_t *describe_sides(const struct comparison *comparison, const GArray *columns)
{
    json_t *described = json_array();
    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = PROFILE_ROW(comparison->sides, side, i);
        json_t *figures = json_object();
        for (guint j = 0; j < columns->len; j++) {
            const struct side_column *column = PROFILE_ROW(columns, side_column, j);
            json_object_set_new(figures, column->key,
                                nullable_real(side_column_value(column, side)));
        }
        json_array_append_new(described, json_pack("{so si so}", "label", archive_text(side->label),
                                                   "runs", side->runs, "figures", figures));
    }
    return described;
}

static json_t *describe_side_columns(const GArray *columns)
{
    json_t *described = json_array();
    for (guint i = 0; i < columns->len; i++) {
        const struct side_column *column = PROFILE_ROW(columns, side_column, i);
        if (column->heading)
            json_array_append_new(described, json_pack("{ss so so sb}", "key", column->key,
                                                       "heading", archive_text(column->heading),
                                                       "unit", archive_text(column->unit),
                                                       "isDetail", column->is_detail));
    }
    return described;
}

static json_t *describe_changes(const struct matching *matching, enum change_topic topic)
{
    const struct contrast *contrast = matching->contrast;
    json_t *described = json_array();
    for (guint i = 0; i < contrast->changes[topic]->len; i++) {
        const struct change *change = PROFILE_ROW(contrast->changes[topic], change, i);
        const struct match *matches =
            change->profile == contrast->after->profile ? matching->later : matching->earlier;
        bool is_function = (topic == TOPIC_FUNCTIONS || topic == TOPIC_WAITS) &&
                           change->location.function != PROFILE_NONE;
        int32_t function =
            is_function ? find(matching, matches[change->location.function].key) : PROFILE_NONE;
        // clang-format off
        json_t *row = json_pack("{so so so so si sb}",
            "name", archive_text(change->name ? change->name : MARKER_UNSAMPLED),
            "kind", archive_text(change->kind),
            "object", archive_text(change->wait.object),
            "place", archive_take_text(text_location(change->profile, &change->location)),
            "fn", function,
            "idle", change->is_idle);
        // clang-format on
        json_object_update_new(row, comparison_json_figures(change));
        json_array_append_new(described, row);
    }
    return described;
}

static json_t *describe_tables(const struct comparison *comparison, const struct matching *matching)
{
    const struct contrast *contrast = matching->contrast;
    json_t *tables = json_array();
    for (enum change_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        // clang-format off
        json_array_append_new(tables, json_pack("{ss ss so sb so}",
            "key", change_tables[topic].key,
            "title", change_tables[topic].title,
            "unit", archive_text(change_unit(comparison, topic)),
            "isTested", side_runs(contrast->before, topic) > 1 && side_runs(contrast->after, topic) > 1,
            "rows", describe_changes(matching, topic)));
        // clang-format on
    }
    return tables;
}

static char *describe_ratio(const struct comparison *comparison, const struct contrast *contrast)
{
    g_autofree char *ratio = verdict_ratio(contrast), *interval = verdict_interval(contrast);
    g_autofree char *heading = verdict_basis_heading(comparison);
    return g_strdup_printf("%s, %c / %c: %s%s%s", heading,
                           verdict_letter(comparison, contrast->after),
                           verdict_letter(comparison, contrast->before), ratio,
                           interval ? ", with a 95% interval of " : "", interval ? interval : "");
}

static json_t *describe_verdict(const struct comparison *comparison)
{
    json_t *sentences = json_pack("[o]", archive_take_text(verdict_of_all(comparison)));
    for (guint i = 0; i + 1 < comparison->sides->len; i++) {
        const struct contrast *contrast = PROFILE_ROW(comparison->contrasts, contrast, i);
        if (comparison->sides->len > 2)
            json_array_append_new(sentences,
                                  archive_take_text(verdict_of_pair(comparison, contrast)));
        if (!isnan(contrast->ratio))
            json_array_append_new(sentences,
                                  archive_take_text(describe_ratio(comparison, contrast)));
    }
    return sentences;
}

static json_t *describe_caveats(const struct comparison *comparison)
{
    g_autoptr(GPtrArray) caveats = caveats_of(comparison);
    json_t *sentences = json_array();
    for (guint i = 0; i < caveats->len; i++)
        json_array_append_new(sentences, archive_text(caveats->pdata[i]));
    return sentences;
}

void contrast_pack(struct archive *archive, const struct comparison *comparison,
                   const struct scope *before, const struct scope *after)
{
    const struct contrast *contrast = PROFILE_ROW(comparison->contrasts, contrast, 0);
    const struct compare_input pair[] = { { .profile = before->profile },
                                          { .profile = after->profile } };
    g_autoptr(GStringChunk) keys = g_string_chunk_new(BUFSIZ);
    g_autoptr(GPtrArray) matches = matching_find(pair, G_N_ELEMENTS(pair), keys);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    struct matching matching = { .contrast = contrast,
                                 .earlier = matches->pdata[0],
                                 .later = matches->pdata[1],
                                 .functions = archive_get(archive, "functions"),
                                 .by_key = by_key };
    json_t *same = match_later(&matching);
    pack_earlier_nodes(archive, &matching, before);
    pack_earlier_costs(archive, before, contrast->after->metric->name, after->profile);
    bool has_stacks = !overview_of(before->profile).is_flat && !isnan(contrast->before->spent);
    g_autoptr(GArray) columns = side_columns(comparison);
    // clang-format off
    archive_set(archive, "comparison", json_pack("{sb so so so so so so}",
        "hasStacks", has_stacks,
        "sides", describe_sides(comparison, columns),
        "sideColumns", describe_side_columns(columns),
        "verdict", describe_verdict(comparison),
        "remarks", describe_caveats(comparison),
        "changes", describe_tables(comparison, &matching),
        "same", same));
    // clang-format on
}
