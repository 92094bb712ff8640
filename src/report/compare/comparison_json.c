#include "report/compare/comparison_json.h"

#include "report/compare/caveats.h"
#include "report/compare/figures.h"
#include "report/compare/verdict.h"
#include "report/text/nullable.h"

#include <math.h>

enum { JSON_SCHEMA = 1 };

/* Converts `text` and frees it. */
static json_t *take_text(char *text)
{
    g_autofree char *taken = text;
    return nullable_text(taken);
}

static json_t *letter(const struct comparison *comparison, const struct side *side)
{
    return json_sprintf("%c", verdict_letter(comparison, side));
}

static json_t *side_json(const struct comparison *comparison, const struct side *side)
{
    json_t *walls = json_array();
    for (guint i = 0; i < side->profile->runs->len; i++)
        if (PROFILE_ROW(side->profile->runs, run, i)->gives_times)
            json_array_append_new(walls,
                                  nullable_real(PROFILE_ROW(side->profile->runs, run, i)->wall_s));
    json_t *totals = json_array();
    for (guint i = 0; i < side->totals.values->len; i++)
        json_array_append_new(totals, nullable_real(g_array_index(side->totals.values, double, i)));
    json_t *object = json_pack("{so so si so so}", "side", letter(comparison, side), "label",
                               nullable_text(side->label), "runs", side->runs, "walls", walls,
                               "by_totals", totals);
    g_autoptr(GArray) columns = side_columns(comparison);
    for (guint i = 0; i < columns->len; i++) {
        const struct side_column *column = PROFILE_ROW(columns, side_column, i);
        bool is_size = unit_kind_of(column->unit) == UNIT_KIND_BYTES;
        json_object_set_new(
            object, column->key,
            (is_size ? nullable_count : nullable_real)(side_column_value(column, side)));
    }
    return object;
}

json_t *comparison_json_figures(const struct change *change)
{
    // clang-format off
    return json_pack("{so so sb so so ss?}",
        "before", nullable_real(change->before),
        "after", nullable_real(change->after),
        "significant", change->is_significant,
        "calls_before", nullable_count(change->calls_before),
        "calls_after", nullable_count(change->calls_after),
        "status", presence_names[change->presence]);
    // clang-format on
}

static json_t *change_json(enum change_topic topic, const struct change *change)
{
    const struct module *module = location_module(change->profile, &change->location);
    json_t *row = topic == TOPIC_WAITS
                      ? json_pack("{ss ss? ss? sb}", "kind", change->kind, "where",
                                  change->location.function == PROFILE_NONE ? NULL : change->name,
                                  "object", change->wait.object, "idle", change->is_idle)
                      : json_pack("{ss ss*}", "name", change->name, "kind", change->kind);
    json_object_update_new(row, comparison_json_figures(change));
    // clang-format off
    json_object_update_new(row, json_pack("{ss? ss? so}",
        "module", module ? module->path : NULL,
        "file", change->location.file,
        "line", nullable_count(change->location.line ? (double)change->location.line : NAN)));
    // clang-format on
    return row;
}

static json_t *changes_json(const GArray *changes, enum change_topic topic,
                            const struct comparison_request *request)
{
    json_t *rows = json_array();
    size_t most = request->top > 0 ? (size_t)request->top : SIZE_MAX;
    for (guint i = 0; i < changes->len && json_array_size(rows) < most; i++)
        if (gates_filter_passes(request->filters, PROFILE_ROW(changes, change, i)))
            json_array_append_new(rows, change_json(topic, PROFILE_ROW(changes, change, i)));
    return rows;
}

static json_t *contrast_json(const struct comparison *comparison, const struct contrast *contrast,
                             const struct comparison_request *request)
{
    // clang-format off
    json_t *object = json_pack("{so so ss so so s[oo]}",
        "side", letter(comparison, contrast->after),
        "against", letter(comparison, contrast->before),
        "verdict", verdict_name(comparison, contrast->verdict),
        "summary", take_text(verdict_of_pair(comparison, contrast)),
        "ratio", nullable_real(contrast->ratio),
        "ratio_interval", nullable_real(contrast->low), nullable_real(contrast->high));
    // clang-format on
    for (enum change_topic topic = 0; topic < TOPIC_COUNT && contrast->changes[topic]; topic++)
        json_object_set_new(object, change_tables[topic].key,
                            changes_json(contrast->changes[topic], topic, request));
    return object;
}

static json_t *gate_result_json(const struct comparison *comparison,
                                const struct gate_result *result)
{
    json_t *functions = json_array();
    for (guint i = 0; i < result->offenders->len; i++)
        json_array_append_new(functions,
                              json_string(((struct change *)result->offenders->pdata[i])->name));
    // clang-format off
    return json_pack("{ss sf so so so so}",
        "gate", gate_names[result->gate],
        "limit", result->limit,
        "side", letter(comparison, result->contrast->after),
        "passed", result->outcome == GATE_UNDECIDED ? json_null()
                                                    : json_boolean(result->outcome == GATE_PASSED),
        "summary", take_text(verdict_of_gate(comparison, result)),
        "functions", functions);
    // clang-format on
}

json_t *comparison_json_for(const struct comparison *comparison,
                            const struct comparison_request *request)
{
    static const char *const stops[] = { "planned", NULL, "settled", "limit", "interrupted" };
    json_t *sides = json_array(), *others = json_array();
    json_t *gates = json_array(), *notes = json_array();
    for (guint i = 0; i < comparison->sides->len; i++)
        json_array_append_new(sides,
                              side_json(comparison, PROFILE_ROW(comparison->sides, side, i)));
    const struct contrast *contrasts = PROFILE_ROW(comparison->contrasts, contrast, 0);
    for (guint i = 1; i < comparison->contrasts->len; i++)
        json_array_append_new(others, contrast_json(comparison, &contrasts[i], request));
    for (guint i = 0; request->gate_results && i < request->gate_results->len; i++)
        json_array_append_new(gates, gate_result_json(comparison, PROFILE_ROW(request->gate_results,
                                                                              gate_result, i)));
    g_autoptr(GPtrArray) caveats = caveats_of(comparison);
    for (guint i = 0; i < caveats->len; i++)
        json_array_append_new(notes, json_string(caveats->pdata[i]));

    json_t *document =
        json_pack("{si ss ss ss ss? so}", "schema", JSON_SCHEMA, "unit", comparison->unit, "by",
                  comparison_basis(comparison)->name, "by_unit", comparison_basis(comparison)->unit,
                  "stopped", comparison->design.is_paired ? stops[comparison->design.stop] : NULL,
                  "sides", sides);
    json_object_update_new(document, contrast_json(comparison, contrasts, request));
    json_object_update_new(
        document, json_pack("{so so so}", "other_pairs", others, "gates", gates, "notes", notes));
    return document;
}

json_t *comparison_json(const struct comparison *comparison)
{
    return comparison_json_for(comparison, &(struct comparison_request){ .top = 0 });
}
