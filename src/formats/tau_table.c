/* The table that TAU's pprof prints: one for each thread, and then their total and mean. */
#include "base/fail.h"
#include "formats/paste.h"
#include "formats/tau.h"
#include "formats/words.h"

#define HEADING "^\\s*%Time\\s+Exclusive\\s+Inclusive\\s"
#define THREAD "NODE (\\d+)[;,] ?CONTEXT (\\d+)[;,] ?THREAD (\\d+)"
/* Of either table, whatever has become of its first word. */
#define ROW "^\\S+(\\s+-?\\d[-+\\d.,:E]*){4,6}\\s+[^\\d\\s]"

enum table { NO_TABLE, FUNCTIONS, EVENTS };

struct reader {
    struct paste *paste;
    struct tau_place place; /* Without an intake before the first part. */
    enum table table;
    char **ids;          /* Of the thread whose table comes next. */
    char summary;        /* Or 't' or 'm', if that comes next. */
    GHashTable *threads; /* That have had a table in this part. */
    bool has_stddev, is_repeat, is_new_part;
    struct sums {
        double self, cut_off, largest, calls, child_calls;
    } sums; /* Of this table. */
    int64_t rows;
    int64_t end_line; /* The first after its rows; 0 while they go on. */
};

bool tau_table_sniff(const char *head, size_t size_bytes)
{
    return words_match(HEADING, head, size_bytes);
}

/* In a whole table, the self times make up the largest total, and each child call is some row's. */
static void end_table(struct reader *reader)
{
    struct sums sums = reader->sums;
    if (sums.self + sums.cut_off < 0.99 * sums.largest)
        intake_note(reader->place.intake, "partial",
                    "A table's rows add up to only %.0f%% of its time: the rest of it is missing.",
                    100 * sums.self / sums.largest);
    else if (sums.calls < 0.999 * sums.child_calls)
        intake_note(reader->place.intake, "partial",
                    "A table's functions make more calls than its rows receive: some are missing.");
    reader->sums = (struct sums){ 0 };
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
    reader->rows = reader->end_line = 0;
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
    if (tau_is_repeat(row.name))
        return true;
    reader->sums.self += row.self;
    reader->sums.cut_off += row.self >= 1000 ? 1000 : 0; /* Of times, to whole milliseconds. */
    reader->sums.largest = fmax(reader->sums.largest, row.total);
    reader->sums.calls += row.calls;
    reader->sums.child_calls += row.child_calls;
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
        reader->rows = reader->end_line = 0;
    } else if (g_str_has_prefix(line, "FUNCTION SUMMARY")) {
        reader->summary = strstr(line, "total") ? 't' : 'm';
        g_clear_pointer(&reader->ids, g_strfreev);
    } else if (g_str_has_prefix(line, "Reading Profile files")) {
        reader->is_new_part = true;
    } else {
        paste_prose(reader->paste, line);
    }
}

static bool take_line(struct reader *reader, char *line, GError **err)
{
    static GRegex *regex;
    bool is_in_table = reader->table != NO_TABLE && !reader->end_line;
    if (!*line || g_str_has_prefix(line, "---") || g_str_has_prefix(line, "msec") ||
        g_str_has_prefix(line, "counts"))
        return true;
    if (is_in_table && paste_is_ellipsis(line)) {
        intake_note_gap(reader->place.intake, paste_line_number(reader->paste));
        return true;
    }
    if (is_in_table && g_ascii_isdigit(*line)) {
        reader->rows++;
        return (reader->table == FUNCTIONS ? take_function(reader, line)
                                           : take_event(reader, line)) ||
               fail(err, "this row is cut short or damaged");
    }
    g_auto(GStrv) row = reader->table != NO_TABLE ? words_groups(&regex, ROW, line) : NULL;
    if (row && is_in_table)
        return fail(err, "this row is damaged");
    if (row && g_ascii_isdigit(*line))
        return paste_refuse_break(reader->paste, reader->end_line, err);
    if (is_in_table)
        reader->end_line = paste_line_number(reader->paste);
    take_other(reader, line);
    return true;
}

bool tau_table_read(struct reading *reading, GError **err)
{
    g_autoptr(Paste) paste = paste_new(reading);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reader reader = { paste, .threads = threads };
    bool is_sound = true;
    for (char *line; is_sound && !intake_is_full(reading->intake) && (line = paste_line(paste));)
        is_sound = take_line(&reader, line, err);
    end_table(&reader);
    if (reader.table != NO_TABLE && reader.rows == 0)
        intake_note(reader.place.intake, "partial",
                    "The last table has no rows: it may be cut short.");
    g_strfreev(reader.ids);
    if (reader.place.intake)
        tau_finish(reader.place.intake);
    return is_sound && paste_finish(paste, err);
}
