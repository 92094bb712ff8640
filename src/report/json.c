#include "analysis/overview.h"
#include "analysis/runs.h"
#include "analysis/site.h"
#include "report/formats.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum { JSON_SCHEMA = 1 };

static json_t *text_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *integer_or_null(int64_t value)
{
    return value == PROFILE_NONE ? json_null() : json_integer(value);
}

/* Takes over the value. Only ASCII is written, so that no name can steer a terminal. */
static void print_value(FILE *out, const char *before, json_t *value)
{
    fputs(before, out);
    json_dumpf(value, out,
               JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(FORMAT_DIGITS));
    json_decref(value);
}

static json_t *cell_value(const struct column *column, struct cell cell)
{
    if (cell.text)
        return json_string(cell.text);
    if (column->type == COLUMN_FLAG)
        return json_boolean(cell.number != 0);
    return format_is_whole(column, cell.number) ? json_integer((json_int_t)cell.number)
                                                : real_or_null(cell.number);
}

static void set_member(json_t *row, const char *key, json_t *value)
{
    const char *dot = strchr(key, '.');
    if (dot) {
        json_t *group = json_object_getn(row, key, dot - key);
        if (!group) {
            group = json_is_null(value) ? json_null() : json_object();
            json_object_setn_new_nocheck(row, key, dot - key, group);
        }
        if (json_is_null(group))
            return;
        row = group;
        key = dot + 1;
    }
    json_object_set_new_nocheck(row, key, value);
}

/* A row at a time, since there may be millions. */
static void print_rows(FILE *out, const struct table *table)
{
    fprintf(out, ",\n \"%s\": [", table->view->array);
    for (unsigned i = 0; i < table->shown && !ferror(out); i++) {
        json_t *row = json_object();
        for (const struct column *column = table->view->columns; column_exists(column); column++)
            if (column->key)
                set_member(row, column->key,
                           cell_value(column, table_cell(table, table_entry(table, i), column)));
        print_value(out, i ? ",\n  " : "\n  ", row);
    }
    fputc(']', out);
}

static json_t *command_words(const char *command)
{
    json_t *words = json_array();
    g_auto(GStrv) argv = NULL;
    if (command && !g_shell_parse_argv(command, NULL, &argv, NULL))
        json_array_append_new(words, json_string(command));
    for (char **word = argv; word && *word; word++)
        json_array_append_new(words, json_string(*word));
    return words;
}

static json_t *run_value(const struct profile *profile, const struct run *run)
{
    struct run_walls walls = runs_walls(profile);
    json_t *value = json_object();
    json_object_set_new(value, "command", command_words(run->command));
    json_object_set_new(value, "ending", text_or_null(run->ending));
    json_object_set_new(value, "exit_status", integer_or_null(run->exit_status));
    json_object_set_new(value, "wall", real_or_null(run->wall_s));
    json_object_set_new(value, "wall_stddev", real_or_null(walls.stddev_s));
    json_object_set_new(value, "wall_min", real_or_null(walls.min_s));
    json_object_set_new(value, "wall_max", real_or_null(walls.max_s));
    json_object_set_new(value, "user", real_or_null(run->user_s));
    json_object_set_new(value, "system", real_or_null(run->system_s));
    json_object_set_new(value, "peak_bytes", integer_or_null(run->peak_bytes));
    json_object_set_new(value, "host", text_or_null(run->host));
    json_object_set_new(value, "started", real_or_null(run->started_unix_s));
    json_object_set_new(value, "timed_runs", json_integer(overview_timed_runs(profile)));
    return value;
}

static json_t *not_counted_value(const struct profile *profile)
{
    json_t *list = json_array();
    for (int32_t i = 0; i < (int32_t)profile->functions->len; i++) {
        const struct function *function = PROFILE_ROW(profile->functions, function, i);
        const struct module *module = site_module(profile, &(struct site){ .function = i });
        if (function->not_counted)
            json_array_append_new(list, json_pack("{ss ss ss?}", "name", function->name, "reason",
                                                  function->not_counted, "module",
                                                  module ? module->path : NULL));
    }
    return list;
}

static json_t *modules_value(const struct profile *profile)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < profile->modules->len; i++) {
        const struct module *module = PROFILE_ROW(profile->modules, module, i);
        json_array_append_new(
            list, json_pack("{ss? ss? sb sb so so ss?}", "path", module->path, "build_id",
                            module->build_id, "system", module->is_system, "stripped",
                            module->is_stripped, "functions", integer_or_null(module->functions),
                            "counted_functions", integer_or_null(module->counted_functions),
                            "not_counted", module->not_counted));
    }
    return list;
}

static json_t *notes_value(const struct profile *profile)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const struct note *note = PROFILE_ROW(profile->notes, note, i);
        json_array_append_new(list, json_pack("{ss ss}", "topic", note->topic, "text", note->text));
    }
    return list;
}

static json_t *health_value(const struct scope *scope, const struct run *run)
{
    struct health health = overview_health(scope);
    json_t *value = json_object();
    json_object_set_new(value, "sampler", text_or_null(run->sampler));
    json_object_set_new(value, "samples", json_integer(health.samples));
    json_object_set_new(value, "lost", integer_or_null(run->lost_samples));
    json_object_set_new(value, "cut_stacks", integer_or_null(run->cut_stacks));
    json_object_set_new(value, "unsampled", real_or_null(health.unsampled_s));
    json_object_set_new(value, "overhead", real_or_null(run->overhead_s));
    json_object_set_new(value, "clock_cost", real_or_null(run->clock_cost_s));
    json_object_set_new(value, "uncounted_threads", json_integer(health.uncounted_threads));
    json_object_set_new(value, "not_counted", not_counted_value(scope->profile));
    json_object_set_new(value, "modules", modules_value(scope->profile));
    json_object_set_new(value, "notes", notes_value(scope->profile));
    return value;
}

void json_print(FILE *out, const struct table *table)
{
    const struct scope *scope = table->scope;
    struct run run = overview_of(scope->profile);
    print_value(out, "{\"schema\": ", json_integer(JSON_SCHEMA));
    print_value(out, ",\n \"metric\": ", json_string(scope->selection.metric));
    print_value(out, ",\n \"unit\": ", json_string(scope->unit));
    print_value(out, ",\n \"run\": ", run_value(scope->profile, &run));
    for (const struct view *view = views; view->name; view++) {
        if (view == table->view) {
            print_rows(out, table);
        } else if (view->always_in_json) {
            g_autoptr(Table) other = table_new(scope, view, ARRANGEMENT_DEFAULT, false, NULL);
            print_rows(out, other);
        }
    }
    fputs(",\n \"zones\": [],\n \"gpu\": [],\n \"probes\": [],\n \"values\": []", out);
    print_value(out, ",\n \"health\": ", health_value(scope, &run));
    fputs("}\n", out);
}
