/* The table that TAU's pprof prints: one for each thread, and then their total and mean. */
#include "base/fail.h"
#include "formats/paste.h"
#include "formats/tau.h"
#include "formats/words.h"

#define HEADING "^\\s*%Time\\s+Exclusive\\s+Inclusive\\s"
#define THREAD "NODE (\\d+)[;,] ?CONTEXT (\\d+)[;,] ?THREAD (\\d+)"

enum table { NO_TABLE, FUNCTIONS, EVENTS };

struct reader {
    struct paste *paste;
    struct tau_place place; /* Without an intake before the first part. */
    enum table table;
    char **ids;          /* Of the thread whose table comes next. */
    char summary;        /* Or 't' or 'm', if that comes next. */
    GHashTable *threads; /* That have had a table in this part. */
    bool has_stddev, is_repeat, is_new_part;
    double self, largest; /* Of this table. */
};

bool tau_table_sniff(const char *head, size_t size_bytes)
{
    return words_match(HEADING, head, size_bytes);
}

/* Times are cut to whole milliseconds, so a small table says little. */
static void end_table(struct reader *reader)
{
    if (reader->largest > 1e6 && reader->self < 0.9 * reader->largest)
        intake_note(reader->place.intake, "partial",
                    "A table's rows add up to only %.0f%% of its time: the rest of it is missing.",
                    100 * reader->self / reader->largest);
    reader->table = NO_TABLE;
    reader->self = reader->largest = 0;
}

static int32_t thread_named(const struct reader *reader)
{
    char *const *ids = reader->ids ? reader->ids : (char *[]){ "", "0", "0", "0" };
    return tau_thread(reader->place.intake, ids[1], ids[2], ids[3]);
}

static void begin_functions(struct reader *reader, const char *heading)
{
    char *key = reader->ids ? g_strdup(reader->ids[0]) : g_strdup_printf("%d", reader->summary);
    if (!reader->place.intake || reader->is_new_part ||
        g_hash_table_contains(reader->threads, key)) {
        if (reader->place.intake)
            tau_finish(reader->place.intake);
        reader->place.intake = paste_begin_part(reader->paste);
        g_hash_table_remove_all(reader->threads);
    }
    struct intake *intake = reader->place.intake;
    reader->is_repeat = reader->summary && g_hash_table_size(reader->threads) > 0;
    g_hash_table_add(reader->threads, key);
    if (reader->summary && !reader->is_repeat)
        intake_note(intake, "tau-summary",
                    "The text has only the threads' %s, which is shown as one thread.",
                    reader->summary == 't' ? "total" : "mean");
    if (!reader->is_repeat)
        reader->place.thread = thread_named(reader);
    bool is_count = strstr(heading, "Count/Call");
    reader->place.measure = tau_measure(intake, is_count ? "counters" : "");
    if (!is_count)
        intake_note(intake, "rounded-times",
                    "pprof has cut times of a millisecond or more to whole ones.");
    reader->has_stddev = strstr(heading, "Standard");
    reader->table = FUNCTIONS;
    reader->is_new_part = false;
    reader->summary = '\0';
    g_clear_pointer(&reader->ids, g_strfreev);
}

static bool take_function(struct reader *reader, char *line)
{
    struct tau_row row = { 0 };
    if (!tau_take_table_row(reader->place, &line, reader->has_stddev, &row) || !*line)
        return false;
    row.name = line;
    if (reader->is_repeat)
        return true;
    tau_add_row(reader->place, row);
    reader->self += row.self;
    reader->largest = fmax(reader->largest, row.total);
    return true;
}

static bool take_event(const struct reader *reader, char *line)
{
    double numbers[5];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!words_take_number(&line, &numbers[i]))
            return false;
    tau_add_event(reader->place, (struct tau_event){ line, numbers[0], numbers[1], numbers[2],
                                                     numbers[3], fabs(numbers[4]) });
    return *line;
}

static void take_other(struct reader *reader, const char *line)
{
    static GRegex *heading_regex, *thread_regex;
    g_auto(GStrv) heading = words_groups(&heading_regex, HEADING, line);
    g_auto(GStrv) ids = words_groups(&thread_regex, THREAD, line);
    end_table(reader);
    if (heading) {
        begin_functions(reader, line);
    } else if (ids) {
        g_strfreev(reader->ids);
        reader->ids = g_steal_pointer(&ids);
    } else if (g_str_has_prefix(line, "NumSamples") && reader->place.intake) {
        reader->place.thread = thread_named(reader);
        reader->table = EVENTS;
    } else if (g_str_has_prefix(line, "FUNCTION SUMMARY")) {
        reader->summary = strstr(line, "total") ? 't' : 'm';
        g_clear_pointer(&reader->ids, g_strfreev);
    } else if (g_str_has_prefix(line, "Reading Profile files")) {
        reader->is_new_part = true;
    } else {
        paste_prose(reader->paste, line);
    }
}

bool tau_table_read(struct reading *reading, GError **err)
{
    g_autoptr(Paste) paste = paste_new(reading);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reader reader = { paste, .threads = threads };
    bool is_sound = true;
    for (char *line; is_sound && !intake_is_full(reading->intake) && (line = paste_line(paste));) {
        if (!*line || g_str_has_prefix(line, "---") || g_str_has_prefix(line, "msec") ||
            g_str_has_prefix(line, "counts"))
            continue;
        if (reader.table == NO_TABLE || !g_ascii_isdigit(*line))
            take_other(&reader, line);
        else
            is_sound = reader.table == FUNCTIONS ? take_function(&reader, line)
                                                 : take_event(&reader, line);
    }
    end_table(&reader);
    g_strfreev(reader.ids);
    if (reader.place.intake)
        tau_finish(reader.place.intake);
    return is_sound ? paste_finish(paste, err)
                    : (bool)fail(err, "this row is cut short or damaged");
}
