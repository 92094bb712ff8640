/* Reads the format of callgrind and cachegrind. After a header of "key: value" lines, a
 * "key=name" line sets the current object, file, function or callee, and each line of numbers
 * gives a position and the costs there:
 *
 *     fl=(1) a.c     the file of the functions that follow
 *     fn=(2) main
 *     12 300         300 events on line 12
 *     cfn=(3) work
 *     calls=5 20     5 calls of work, which starts on line 20,
 *     +1 9000        were made on line 13, and cost 9000 including their callees
 *
 * A name is spelled out once with a number in brackets, and may then be given by the number
 * alone. A position may be relative to the previous one. */
#include "base/fail.h"
#include "formats/callgrind/callgrind_totals.h"
#include "formats/formats.h"
#include "formats/namesakes.h"
#include "formats/tokenizer.h"
#include "formats/unit_suffixes.h"

#include <math.h>
#include <stdlib.h>

enum { OBJECTS, FILES, FUNCTIONS, NAME_KINDS };
enum { LONGEST_CHAIN_BYTES = 256 << 10 };

struct reader {
    struct profile_builder *builder;
    GHashTable *names[NAME_KINDS]; /* For each kind, maps "(N" to the name that has this number. */
    const char *object, *file, *own_file, *callee_object, *callee_file, *callee_name;
    const char *name, *own_object;
    uint32_t callee_line;
    /* PROFILE_NONE until the function has a cost, since a file may name it only to give it a
     * number. */
    int32_t function;
    int event_count, position_count, line_position;
    int64_t positions[3];
    int32_t measures[BUILDER_MAX_MEASURES];
    double sums[BUILDER_MAX_MEASURES], totals[BUILDER_MAX_MEASURES];
    double calls; /* The count of the call whose cost is on the next line, or -1. */
    double summary[BUILDER_MAX_MEASURES];
    bool calls_are_unknown, has_totals, must_have_totals, has_summary;
    bool is_of_callgrind, has_command, is_newer_than_cachegrind;
    GHashTable *uncounted;
};

bool callgrind_sniff(const char *head, size_t size_bytes)
{
    return tokenizer_matches("^[ \\t]*(# callgrind format|events: )", head, size_bytes);
}

static size_t number_length(const char *text)
{
    size_t digits = *text == '(' ? strspn(text + 1, "0123456789") : 0;
    return digits && text[1 + digits] == ')' ? digits + 2 : 0;
}

/* With --compress-mangled, a function and its callers are written as a chain, such as (7)'2'(3). */
static const char *expand_chain(struct reader *reader, char *chain, GError **err)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (char *link; (link = strsep(&chain, "'"));) {
        bool is_number = number_length(link) && !link[number_length(link)];
        if (is_number)
            link[strlen(link) - 1] = '\0';
        const char *text = is_number ? g_hash_table_lookup(reader->names[FUNCTIONS], link) : link;
        if (!text)
            return fail(err, "the name %s) has not been given", link);
        g_string_append(g_string_append(name, text), chain ? "'" : "");
        if (name->len > LONGEST_CHAIN_BYTES)
            return fail(err, "a name is longer than %d KB", LONGEST_CHAIN_BYTES >> 10);
    }
    return profile_text(builder_profile(reader->builder), name->str);
}

/* "(3) name" gives a name its number, and "(3)" uses it. */
static const char *take_name(struct reader *reader, int kind, char *text, GError **err)
{
    struct profile *profile = builder_profile(reader->builder);
    text = tokenizer_skip_blanks(text);
    size_t length = number_length(text);
    if (!length)
        return profile_text(profile, text);
    text[length - 1] = '\0';
    char *given = tokenizer_skip_blanks(text + length);
    const char *name = NULL;
    if (*given) {
        name = kind == FUNCTIONS && number_length(given) ? expand_chain(reader, given, err)
                                                         : profile_text(profile, given);
        if (name)
            g_hash_table_insert(reader->names[kind], g_strdup(text), (void *)name);
        return name;
    }
    name = g_hash_table_lookup(reader->names[kind], text);
    if (!name && kind == OBJECTS) /* Old versions of callgrind never define the unknown object. */
        return "???";
    return name ? name : fail(err, "the name %s) has not been given", text);
}

static const char *known(const char *name)
{
    return g_strcmp0(name, "???") == 0 ? NULL : name;
}

static bool take_position(char **at, int64_t *position)
{
    char *start = tokenizer_skip_blanks(*at), *digits = start + (*start == '+' || *start == '-');
    if (*start == '*') {
        *at = start + 1;
        return true;
    }
    if (!g_ascii_isdigit(*digits))
        return false;
    uint64_t number = strtoull(digits, at, g_str_has_prefix(digits, "0x") ? 16 : 10);
    *position =
        (int64_t)(digits == start ? number
                                  : (uint64_t)*position + (*start == '-' ? -number : number));
    return true;
}

static uint32_t line_in(const struct reader *reader, const int64_t *positions)
{
    return reader->line_position < 0
               ? 0
               : (uint32_t)CLAMP(positions[reader->line_position], 0, INT32_MAX);
}

/* Reads "COUNT POSITION...", where the position is that of the callee's first instruction. */
static bool take_call(struct reader *reader, char *text, GError **err)
{
    if (!tokenizer_take_amounts(&text, &reader->calls, 1))
        return fail(err, "a call lacks its count");
    int64_t target[G_N_ELEMENTS(reader->positions)];
    memcpy(target, reader->positions, sizeof target);
    bool has_target = true;
    for (int i = 0; i < reader->position_count; i++)
        has_target &= take_position(&text, &target[i]);
    reader->callee_line = has_target ? line_in(reader, target) : 0;
    return true;
}

static bool take_specification(struct reader *reader, const char *key, char *text, GError **err)
{
    if (g_str_equal(key, "calls"))
        return take_call(reader, text, err);
    if (g_str_equal(key, "jump") || g_str_equal(key, "jcnd"))
        return true;
    int kind = g_str_has_suffix(key, "ob")   ? OBJECTS
               : g_str_has_suffix(key, "fn") ? FUNCTIONS
                                             : FILES;
    const char *name = take_name(reader, kind, text, err);
    if (!name)
        return false;
    if (g_str_equal(key, "ob")) {
        reader->object = known(name);
    } else if (g_str_equal(key, "cob")) {
        reader->callee_object = name;
    } else if (g_str_equal(key, "cfi") || g_str_equal(key, "cfl")) {
        reader->callee_file = name;
    } else if (g_str_equal(key, "cfn")) {
        reader->callee_name = name;
    } else if (g_str_equal(key, "fn")) {
        reader->name = name;
        reader->own_object = reader->object;
        reader->function = PROFILE_NONE;
        reader->file = reader->own_file;
    } else if (*key == 'f') {
        reader->file = known(name);
        reader->own_file = g_str_equal(key, "fl") ? reader->file : reader->own_file;
    }
    return true;
}

static bool take_header(struct reader *reader, const char *key, char *text, GError **err)
{
    struct profile_builder *builder = reader->builder;
    g_auto(GStrv) words =
        g_regex_split_simple("[ \t]+", tokenizer_skip_blanks(text), G_REGEX_RAW, 0);
    guint count = g_strv_length(words);
    reader->is_newer_than_cachegrind |= g_strv_contains(
        (const char *const[]){ "version", "creator", "positions", "totals", NULL }, key);
    if (g_str_equal(key, "events")) {
        if (count == 0 || count > BUILDER_MAX_MEASURES)
            return fail(err, "it must name from 1 to %d events", BUILDER_MAX_MEASURES);
        reader->event_count = (int)count;
        for (guint i = 0; i < count; i++) {
            enum unit_kind kind = 0;
            while (kind != UNIT_KIND_COUNT && !g_str_has_suffix(words[i], unit_suffixes[kind]))
                kind++;
            g_autofree char *name =
                g_strndup(words[i], strlen(words[i]) - strlen(unit_suffixes[kind]));
            reader->measures[i] = builder_measure(
                builder, name, kind == UNIT_KIND_COUNT ? name : unit_formats[kind].unit);
        }
    } else if (g_str_equal(key, "positions")) {
        reader->position_count = (int)CLAMP(count, 1, G_N_ELEMENTS(reader->positions));
        reader->line_position =
            count && g_str_equal(words[count - 1], "line") ? reader->position_count - 1 : -1;
    } else if (g_str_equal(key, "totals")) {
        double amounts[BUILDER_MAX_MEASURES];
        for (int i = tokenizer_take_amounts(&text, amounts, BUILDER_MAX_MEASURES); i-- > 0;)
            reader->totals[i] += amounts[i];
        reader->has_totals = true;
    } else if (g_str_equal(key, "summary")) {
        reader->has_summary = tokenizer_take_amounts(&text, reader->summary, BUILDER_MAX_MEASURES);
    } else if (g_str_equal(key, "cmd")) {
        reader->has_command = true;
        builder_run(builder)->command =
            profile_text(builder_profile(builder), tokenizer_skip_blanks(text));
    } else if (g_str_equal(key, "creator") && count) {
        reader->is_of_callgrind = g_str_has_prefix(words[0], "callgrind");
        reader->must_have_totals = reader->is_of_callgrind || g_str_has_prefix(words[0], "xtree") ||
                                   g_str_has_prefix(words[0], "tare");
    }
    return true;
}

static double in_unit(const struct reader *reader, int event, double amount)
{
    const GArray *measures = builder_profile(reader->builder)->measures;
    return measure_is_time(PROFILE_ROW(measures, measure, reader->measures[event])) ? amount / 1e9
                                                                                    : amount;
}

/* Without cob= or cfi=, the callee is in the current object or file. */
static void add_call(struct reader *reader, const double *amounts)
{
    const char *file = reader->callee_file ? known(reader->callee_file) : reader->file;
    int32_t callee = builder_function_by_id(
        reader->builder, reader->callee_name,
        reader->callee_object ? known(reader->callee_object) : reader->object, file);
    /* Only Valgrind and tare are known to give the callee's own file and first line here. */
    if (reader->must_have_totals)
        builder_set_location(reader->builder, callee, file, reader->callee_line);
    /* Tools that do not count calls write 0, which means unknown. Callgrind itself writes 0 for
     * a call that began before measuring did. */
    if (reader->calls_are_unknown || (reader->calls == 0 && !reader->is_of_callgrind)) {
        g_hash_table_add(reader->uncounted, GINT_TO_POINTER(callee));
    } else if (reader->calls > 0) {
        builder_add_calls(reader->builder, 0, callee, reader->calls);
        builder_add_arc(reader->builder, 0, reader->function, callee, reader->calls);
    }
    for (int i = 0; i < reader->event_count; i++)
        builder_add_stated(reader->builder,
                           (struct stated){ 0, reader->measures[i], callee, reader->function, NAN,
                                            in_unit(reader, i, amounts[i]), NAN });
    reader->is_newer_than_cachegrind = true;
    reader->calls = -1;
    reader->calls_are_unknown = false;
    reader->callee_object = reader->callee_file = NULL;
}

static bool take_costs(struct reader *reader, char *line, GError **err)
{
    double amounts[BUILDER_MAX_MEASURES] = { 0 };
    bool is_valid = reader->event_count > 0;
    for (int i = 0; i < reader->position_count; i++)
        is_valid &= take_position(&line, &reader->positions[i]);
    tokenizer_take_amounts(&line, amounts, reader->event_count);
    if (!is_valid || *line)
        return fail(err,
                    "this line does not have the positions and costs that the header declares");
    if (!reader->name || (reader->calls >= 0 && !reader->callee_name))
        return fail(err, "a cost or call comes before its function has been named");
    uint32_t number = line_in(reader, reader->positions);
    if (reader->function == PROFILE_NONE)
        reader->function = builder_function_by_id(reader->builder, reader->name, reader->own_object,
                                                  reader->own_file);
    builder_set_location(reader->builder, reader->function, reader->own_file,
                         reader->file == reader->own_file ? number : 0);
    if (reader->calls >= 0) {
        add_call(reader, amounts);
        return true;
    }
    int32_t node =
        builder_node(reader->builder, PROFILE_NONE, reader->function, reader->file, number);
    for (int i = 0; i < reader->event_count; i++) {
        reader->sums[i] += amounts[i];
        if (amounts[i] > 0)
            builder_add_cost(reader->builder,
                             (struct cost){ 0, node, reader->measures[i],
                                            .value = in_unit(reader, i, amounts[i]) });
    }
    return true;
}

static bool take_line(struct reader *reader, char *line, GError **err)
{
    reader->calls_are_unknown |= g_str_equal(line, "# count unknown");
    if (*line == '\0' || *line == '#' || g_str_has_prefix(line, "```"))
        return true;
    size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz");
    char separator = length ? line[length] : '\0';
    if (separator == ':' || separator == '=') {
        line[length] = '\0';
        return (separator == ':' ? take_header : take_specification)(reader, line,
                                                                     line + length + 1, err);
    }
    /* Text before the "events:" line is a title or a shell prompt. */
    return reader->event_count == 0 || g_str_has_suffix(line, "$") || take_costs(reader, line, err);
}

static bool is_from_cachegrind(const struct reader *reader)
{
    return reader->has_command && !reader->is_newer_than_cachegrind;
}

static bool read_lines(struct reader *reader, struct reading *reading, GError **err)
{
    for (char *line;
         !builder_is_full(reader->builder) && (line = line_reader_next(reading->input));)
        if (!take_line(reader, tokenizer_skip_blanks(line), err))
            return false;
    /* Cachegrind ends with a "summary:" line, where other writers have "totals:". */
    bool is_of_cachegrind = is_from_cachegrind(reader);
    bool has_totals = is_of_cachegrind ? reader->has_summary : reader->has_totals;
    const double *totals = is_of_cachegrind ? reader->summary : reader->totals;
    if (reader->calls >= 0 || reader->event_count == 0 ||
        ((reader->must_have_totals || is_of_cachegrind) && !has_totals))
        return fail(err, "it ends here, but its events, its totals or the cost of a call are "
                         "missing, so it is cut short");
    /* Valgrind leaves out the functions that have a tiny share of its total. */
    if (has_totals && fabs(reader->sums[0] - totals[0]) > totals[0] / 1000)
        return fail(
            err, "its costs add up to %.0f, but its total is %.0f, so some are missing or damaged",
            reader->sums[0], totals[0]);
    return true;
}

/* In files from Valgrind's callgrind and from tare, fl= is the file that defines a function, and
 * fi= marks inlined lines. Cachegrind and some other tools use fl= for both. */
static void join_inlined_code(const struct reader *reader)
{
    struct profile *profile = builder_profile(reader->builder);
    if (is_from_cachegrind(reader)) {
        namesakes_join(profile, namesakes_test_by_source);
        namesakes_note_guess(reader->builder);
    } else if (!reader->must_have_totals) {
        namesakes_join(profile, namesakes_test_by_header);
    }
}

bool callgrind_read(struct reading *reading, GError **err)
{
    g_autoptr(GHashTable) uncounted = g_hash_table_new(NULL, NULL);
    struct reader reader = { reading->builder, .function = PROFILE_NONE, .position_count = 1,
                             .calls = -1, .uncounted = uncounted };
    for (int i = 0; i < NAME_KINDS; i++)
        reader.names[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    builder_only_thread(reading->builder);
    bool is_read = read_lines(&reader, reading, err);
    for (int i = 0; i < NAME_KINDS; i++)
        g_hash_table_unref(reader.names[i]);
    GArray *functions = builder_profile(reading->builder)->functions;
    for (guint i = 0; i < functions->len; i++)
        PROFILE_ROW(functions, function, i)->counted &=
            !g_hash_table_contains(uncounted, GUINT_TO_POINTER(i));
    if (is_read && !builder_is_full(reading->builder)) {
        join_inlined_code(&reader);
        callgrind_add_totals(reading->builder);
    }
    return is_read;
}
