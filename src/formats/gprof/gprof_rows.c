/* Parses the rows of gprof's flat profile and call graph. */
#include "formats/gprof/gprof.h"
#include "formats/tokenizer.h"

#include <math.h>

struct gprof_table *gprof_table_new(enum gprof_kind kind, const char *unit)
{
    struct gprof_table table = { kind,
                                 unit,
                                 g_array_new(false, false, sizeof(struct gprof_function)),
                                 g_array_new(false, false, sizeof(struct gprof_arc)),
                                 .indexes =
                                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                 g_string_chunk_new(4096) };
    return g_memdup2(&table, sizeof table);
}

void gprof_table_free(struct gprof_table *table)
{
    if (!table)
        return;
    g_array_unref(table->functions);
    g_array_unref(table->arcs);
    g_hash_table_unref(table->indexes);
    g_string_chunk_free(table->names);
    g_free(table);
}

/* Cuts off an end such as " [12]" or " <cycle 1>". */
static bool cut_suffix(char *name, const char *opening, char closing)
{
    char *start = g_strrstr(name, opening), *digits = start ? start + strlen(opening) : NULL;
    size_t count = digits ? strspn(digits, "0123456789") : 0;
    if (!count || digits[count] != closing || digits[count + 1])
        return false;
    *start = '\0';
    g_strchomp(name);
    return true;
}

static struct gprof_function *function_named(struct gprof_table *table, char *name, int32_t *index)
{
    name = tokenizer_skip_blanks(name);
    g_autofree char *written = g_strdup(name);
    bool has_number = cut_suffix(name, " [", ']') || cut_suffix(name, " (", ')');
    const char *number = has_number ? strrchr(written, ' ') : "";
    bool is_in_cycle = cut_suffix(name, " <cycle ", '>');
    g_autofree char *key = g_strconcat(name, number, NULL);
    *index = GPOINTER_TO_INT(g_hash_table_lookup(table->indexes, key)) - 1;
    if (*index == PROFILE_NONE) {
        const char *kept = g_string_chunk_insert_const(table->names, name);
        *index = profile_add(table->functions, &(struct gprof_function){ .name = kept });
        if (table->kind == GPROF_GRAPH)
            g_hash_table_insert(table->indexes, g_steal_pointer(&key), GINT_TO_POINTER(*index + 1));
    }
    struct gprof_function *function = PROFILE_ROW(table->functions, gprof_function, *index);
    function->is_in_cycle |= is_in_cycle;
    return function;
}

static int32_t add_function(struct gprof_table *table, char *name, struct gprof_function row)
{
    int32_t index = 0;
    struct gprof_function *function = function_named(table, name, &index);
    function->self += row.self;
    function->calls += row.calls;
    function->total += row.total;
    function->has_row = true;
    table->self += row.self;
    return index;
}

static bool take_flat_row(struct gprof_table *table, char *line)
{
    enum { PERCENT, CUMULATIVE, SELF, CALLS, SELF_PER_CALL, TOTAL_PER_CALL, COLUMNS };
    double row[COLUMNS] = { 0 };
    int count = tokenizer_take_amounts(&line, row, COLUMNS);
    char *name = tokenizer_skip_blanks(line), *digits_end = name + strspn(name, "0123456789.,");
    if (count < CALLS || count == SELF_PER_CALL || !*digits_end || g_ascii_isspace(*digits_end))
        return false;
    /* The total is the time per call, which has two decimals, times the calls. It is used only
     * if that rounding is within 5% of it. */
    double step = 0.01 * row[CALLS] * table->per_call_s;
    double total = row[SELF] + 100 * step * (row[TOTAL_PER_CALL] - row[SELF_PER_CALL]);
    add_function(table, line,
                 (struct gprof_function){ .self = row[SELF],
                                          row[CALLS],
                                          count == COLUMNS && step <= total / 20 ? total : NAN });
    table->percents += row[PERCENT];
    return true;
}

/* Reads a count such as 12, 12+3 or 12/40. Sets `second` to NAN if there is only one number. */
static bool take_calls(char **at, double *calls, double *second)
{
    char *start = tokenizer_skip_blanks(*at), *end = start + strspn(start, "0123456789+/");
    if (!g_ascii_isdigit(*start) || end - start > 40 || (*end != ' ' && *end != '\t'))
        return false;
    char *sign = NULL;
    *calls = g_ascii_strtod(start, &sign);
    *second = sign < end ? g_ascii_strtod(sign + 1, NULL) : NAN;
    *at = end;
    return true;
}

static bool take_primary(struct gprof_table *table, char *line)
{
    double row[3], calls = 0;
    line += strcspn(line, " \t");
    if (table->has_primary || tokenizer_take_amounts(&line, row, 3) != 3)
        return false;
    take_calls(&line, &calls, &(double){ 0 });
    if (!*line)
        return false;
    table->has_primary = true;
    if (*tokenizer_skip_blanks(line) == '<' && strstr(line, " as a whole>"))
        return true;
    int32_t callee = add_function(
        table, line, (struct gprof_function){ .self = row[1], calls, row[1] + row[2] });
    for (; table->first_arc < table->arcs->len; table->first_arc++)
        PROFILE_ROW(table->arcs, gprof_arc, table->first_arc)->callee = callee;
    return true;
}

static bool take_relative(struct gprof_table *table, char *line)
{
    double times[2] = { NAN, NAN }, calls = 0, of_all = 0;
    if (strcspn(line, ".,") < strcspn(line, " \t") && tokenizer_take_amounts(&line, times, 2) != 2)
        return false;
    if (!take_calls(&line, &calls, &of_all))
        return false;
    /* An index in round brackets belongs to a function whose entry gprof was told to omit. */
    bool has_entry = g_str_has_suffix(line, "]");
    int32_t relative = 0;
    function_named(table, line, &relative)->is_callee |= table->has_primary && has_entry;
    /* Only callers are recorded, since each arc appears again in its callee's entry. */
    if (!table->has_primary)
        profile_add(table->arcs, &(struct gprof_arc){ relative, PROFILE_NONE, times[0], times[1],
                                                      of_all == 0 ? NAN : calls });
    return true;
}

static bool take_graph_row(struct gprof_table *table, char *line)
{
    if (g_str_has_prefix(line, "---")) {
        g_array_set_size(table->arcs, table->first_arc);
        table->is_in_entry = table->has_primary = false;
        return true;
    }
    bool is_row = (*line == '<' && !table->is_in_entry) || /* <spontaneous>, in any language. */
                  (*line == '[' ? take_primary : take_relative)(table, line);
    table->is_in_entry |= is_row;
    return is_row;
}

bool gprof_take_row(struct gprof_table *table, char *line)
{
    bool is_row = (table->kind == GPROF_FLAT ? take_flat_row : take_graph_row)(table, line);
    table->rows += is_row;
    return is_row;
}
