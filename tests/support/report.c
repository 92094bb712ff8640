#include "support/report.h"

#include <math.h>

json_t *report_read(const struct scratch *scratch, const char *arguments)
{
    g_autoptr(Outcome) outcome =
        scratch_try(scratch, "\"$TARE\" report --format json %s", arguments);
    json_error_t error;
    json_t *report = json_loads(outcome->out, 0, &error);
    if (outcome->status != 0 || !report)
        g_error("tare report %s: status %d, %s\n%s", arguments, outcome->status, error.text,
                outcome->err);
    return report;
}

json_t *report_run(const struct scratch *scratch, const char *arguments)
{
    scratch_run(scratch, "\"$TARE\" run -q -o p.tare %s >out", arguments);
    return report_read(scratch, "p.tare");
}

static json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    if (!value)
        g_error("no key \"%s\"", key);
    return value;
}

double report_number(const json_t *object, const char *key)
{
    json_t *value = member(object, key);
    g_assert_true(json_is_number(value) || json_is_null(value));
    return json_is_null(value) ? NAN : json_number_value(value);
}

const char *report_string(const json_t *object, const char *key)
{
    return json_string_value(member(object, key));
}

json_t *report_row(const json_t *report, const char *table, const char *name)
{
    json_t *rows = member(report, table);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (g_strcmp0(report_string(json_array_get(rows, i), "name"), name) == 0)
            return json_array_get(rows, i);
    g_error("no row \"%s\" among the %s: %.3000s", name, table, json_dumps(rows, 0));
}

double report_sum(const json_t *report, const char *table, const char *glob, const char *key)
{
    json_t *rows = member(report, table);
    double sum = NAN;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *name = report_string(row, "name");
        double value = report_number(row, key);
        if (g_pattern_match_simple(glob, name ? name : "") && !isnan(value))
            sum = isnan(sum) ? value : sum + value;
    }
    return sum;
}

void report_assert_calls(const json_t *report, const char *function, double calls)
{
    double found = report_sum(report, "functions", function, "calls");
    if (TARE_COUNTING ? found != calls : !isnan(found))
        g_error("%s: %.0f calls, expected %.0f", function, found, TARE_COUNTING ? calls : NAN);
}
