/* The dump of TAU's `pprof -d`. Each function of each thread has two records, excl and incl, which
 * are found by their look, since a paste may have lost the line breaks:
 *
 *     WHO ID "name" excl AMOUNT PERCENT [GROUP="groups"]
 *     a row as in pprof's table */
#include "base/fail.h"
#include "formats/paste.h"
#include "formats/tau.h"
#include "formats/words.h"

#define HEADING "\\d+\\s+(templated_functions\\S*)(\\s+-stddev)?\\s+%time"
#define RECORD                                                                                     \
    "(?<=\\s)(?:(?<node>\\d++),(?<context>\\d++),(?<thread>\\d++)|[tm<>])\\s++-?\\d++\\s++"        \
    "\"(?<name>[^\"]*+(?:\"(?!\\s++(?:excl|incl|[-\\d]))[^\"]*+){0,16}+)\"\\s++"                   \
    "(?:(?<half>excl|incl)\\s++(?<amount>\\S++)\\s++\\S++\\s++(?:GROUP=\"(?<group>[^\"]*+)\")?)?"

struct dump {
    struct tau_place place;
    bool has_stddev, has_totals;
    GHashTable *waiting; /* The amounts of excl records, by thread and name. */
};

bool tau_dump_sniff(const char *head, size_t size_bytes)
{
    return words_match(HEADING, head, size_bytes);
}

static char *fetch(const GMatchInfo *match, const char *group)
{
    char *text = g_match_info_fetch_named(match, group);
    return text ? text : g_strdup("");
}

static bool take_event(struct tau_place place, const char *name, char *rest)
{
    double numbers[5];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!words_take_number(&rest, &numbers[i]))
            return false;
    tau_add_event(place, (struct tau_event){ name, numbers[0], numbers[1], numbers[2], numbers[3],
                                             fabs(numbers[4]) });
    return true;
}

static bool take_function(struct dump *dump, const GMatchInfo *match, const char *name, char *rest)
{
    g_autofree char *group = fetch(match, "group"), *half = fetch(match, "half");
    g_autofree char *amount_text = fetch(match, "amount");
    g_autofree char *key = g_strdup_printf("%d %s", dump->place.thread, name);
    struct tau_row row = { name, .group = group };
    double amount = 0;
    if (!words_take_number(&(char *){ amount_text }, &amount) ||
        !tau_take_table_row(dump->place, &rest, dump->has_stddev, &row) || !*rest)
        return false;
    if (*half == 'e')
        return g_hash_table_insert(dump->waiting, g_steal_pointer(&key),
                                   g_memdup2(&amount, sizeof amount));
    const double *self = g_hash_table_lookup(dump->waiting, key);
    if (!self)
        return false;
    row.self = *self;
    row.total = amount;
    tau_add_row(dump->place, row);
    return g_hash_table_remove(dump->waiting, key);
}

static bool take_record(struct dump *dump, const GMatchInfo *match, char *rest)
{
    g_autofree char *node = fetch(match, "node"), *context = fetch(match, "context");
    g_autofree char *thread = fetch(match, "thread"), *name = fetch(match, "name");
    g_autofree char *half = fetch(match, "half");
    dump->has_totals |= !*node;
    if (!*node)
        return true;
    dump->place.thread = tau_thread(dump->place.intake, node, context, thread);
    return *half ? take_function(dump, match, name, rest) : take_event(dump->place, name, rest);
}

static bool take_records(struct dump *dump, char *text, size_t size_bytes, GError **err)
{
    static GRegex *regex;
    if (!regex)
        regex = g_regex_new(RECORD, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex, text, (gssize)size_bytes, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        if (!take_record(dump, match, text + end))
            return fail(err, "the record '%.*s' is damaged, or its other half is",
                        MIN(end - start, 80), text + start);
    }
    if (g_hash_table_size(dump->waiting))
        return fail(err, "%u functions lack their incl record, so it is cut short",
                    g_hash_table_size(dump->waiting));
    if (!dump->has_totals)
        intake_note(dump->place.intake, "partial",
                    "The dump ends before its totals, so threads may be missing.");
    if (strstr(text, " -others- "))
        intake_note(dump->place.intake, "partial",
                    "The dump has only the heaviest functions (pprof -n).");
    tau_finish(dump->place.intake);
    return true;
}

static bool end_dump(struct intake *intake, GString *text, GError **err)
{
    static GRegex *regex;
    if (!intake)
        return true;
    g_auto(GStrv) heading = words_groups(&regex, HEADING, text->str);
    if (!heading)
        return fail(err, "a dump lacks its heading");
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct dump dump = { { intake, .measure = tau_measure(intake, heading[1]) },
                         *heading[2],
                         .waiting = waiting };
    return take_records(&dump, text->str, text->len, err);
}

bool tau_dump_read(struct reading *reading, GError **err)
{
    g_autoptr(Paste) paste = paste_new(reading);
    g_autoptr(GString) text = g_string_new(NULL);
    struct intake *intake = NULL;
    for (char *line; (line = paste_line(paste));) {
        if (strstr(line, " templated_functions") || strstr(line, "\ttemplated_functions")) {
            if (!end_dump(intake, text, err))
                return false;
            g_string_truncate(text, 0);
            intake = paste_begin_part(paste);
        } else if (!g_ascii_isdigit(*line) && !strchr(line, '"') &&
                   !g_str_equal(line, "default.dep") && *line != '%') {
            paste_prose(paste, line);
        }
        if (g_string_append_c(g_string_append(text, line), ' ')->len > SOURCE_MAX_WHOLE_BYTES)
            return fail(err, "it is larger than 1 GB, the limit for its kind");
    }
    return end_dump(intake, text, err) && paste_finish(paste, err);
}
