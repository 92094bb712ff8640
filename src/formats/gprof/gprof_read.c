/* Reads gprof's text: a flat profile, a call graph or both, in GNU's layout or BSD's. This file
 * finds the tables in the text, gprof_rows.c parses their rows, and gprof_profile.c turns them
 * into a profile. */
#include "base/fail.h"
#include "base/units.h"
#include "formats/gprof/gprof.h"
#include "formats/pasted_text.h"
#include "formats/tokenizer.h"

#include <math.h>

#define FLAT_HEADING                                                                               \
    "^.*?\\s([TGMKmunpfa]?)(s?)/(?:call|Aufruf|appel|llamada)\\b.*\\s(?i:name|nom|nombre)\\s*$"
#define GRAPH_HEADING "^\\s*(?i:index)\\s+%.*\\s(children|descend[ae]nts|Kinder)\\s"
#define DECIMAL "\\d+[.,]\\d\\d"
/* Matches a row of either table, even if its first word is damaged. */
#define ROW "^\\S+\\s+(\\d+[.,]\\d\\s+)?" DECIMAL "\\s+" DECIMAL "\\s+\\S"

struct reader {
    struct pasted_text *pasted;
    struct gprof_table *table; /* The table being read. */
    struct gprof_table *alone; /* The previous table, while it may still be paired with this one. */
    int part;                  /* The part that `table` belongs to. */
    int64_t end_line;         /* The first line after the table's rows, or 0 while they continue. */
    double sample_s, whole_s; /* For the next table. */
};

bool gprof_sniff(const char *head, size_t size_bytes)
{
    return tokenizer_matches(FLAT_HEADING, head, size_bytes) ||
           tokenizer_matches(GRAPH_HEADING, head, size_bytes);
}

static void add_alone(struct reader *reader, int part)
{
    g_autoptr(GprofTable) table = g_steal_pointer(&reader->alone);
    if (table)
        gprof_add_run(pasted_text_builder(reader->pasted, part),
                      table->kind == GPROF_FLAT ? table : NULL,
                      table->kind == GPROF_GRAPH ? table : NULL);
}

static void end_table(struct reader *reader)
{
    struct gprof_table *halves[2] = { NULL, NULL };
    if (!reader->table)
        return;
    if (reader->alone)
        halves[reader->alone->kind] = reader->alone;
    halves[reader->table->kind] = reader->table;
    struct gprof_table *flat = halves[GPROF_FLAT], *graph = halves[GPROF_GRAPH];
    if (flat && graph && gprof_are_of_one_run(flat, graph)) {
        pasted_text_unmark_part(reader->pasted);
        gprof_add_run(pasted_text_builder(reader->pasted, --reader->part), flat, graph);
        g_clear_pointer(&reader->alone, gprof_table_free);
        g_clear_pointer(&reader->table, gprof_table_free);
    } else {
        add_alone(reader, reader->part - 1);
        reader->alone = g_steal_pointer(&reader->table);
    }
}

static bool take_heading(struct reader *reader, const char *line)
{
    static GRegex *flat_regex, *graph_regex;
    static const char prefixes[] = "afpnum KMGT";
    g_auto(GStrv) flat =
        strchr(line, '/') ? tokenizer_match_groups(&flat_regex, FLAT_HEADING, line) : NULL;
    g_auto(GStrv) graph = tokenizer_match_groups(&graph_regex, GRAPH_HEADING, line);
    if (!flat && !graph)
        return false;
    end_table(reader);
    reader->part = pasted_text_mark_part(reader->pasted);
    struct gprof_table *table = reader->table = gprof_table_new(
        flat ? GPROF_FLAT : GPROF_GRAPH, flat && !*flat[2] ? "cycles" : UNIT_SECONDS);
    if (flat)
        table->per_call_s = pow(
            1000, (double)(strchr(prefixes, *flat[1] ? *flat[1] : ' ') - strchr(prefixes, ' ')));
    table->sample_s = reader->sample_s;
    table->whole_s = reader->whole_s;
    reader->sample_s = reader->whole_s = 0;
    reader->end_line = 0;
    return true;
}

/* Derives the length of a sample from "... for 5.26% of 0.19 seconds". A percentage below 0.1
 * has too few digits for that. */
static void take_granularity(struct reader *reader, const char *line)
{
    static const double USUAL_SAMPLE_S = 0.01;
    static GRegex *regex;
    g_auto(GStrv) found =
        tokenizer_match_groups(&regex, "(" DECIMAL ")% of (" DECIMAL ") seconds", line);
    double percent = 0;
    if (!found || !tokenizer_take_number(&(char *){ found[1] }, &percent) ||
        !tokenizer_take_number(&(char *){ found[2] }, &reader->whole_s) || percent < 0.1)
        return;
    double sample_s = reader->whole_s * percent / 100;
    reader->sample_s = fabs(sample_s / USUAL_SAMPLE_S - 1) < 0.06 ? USUAL_SAMPLE_S : sample_s;
}

static void take_prose(struct reader *reader, char *line)
{
    char *rest = line;
    if (tokenizer_take(&rest, "Each sample counts as"))
        tokenizer_take_amounts(&rest, &reader->sample_s, 1);
    else if (tokenizer_take(&rest, "granularity"))
        take_granularity(reader, rest);
    else if (!strstr(line, "cumulative") && !strstr(line, "called/total") &&
             !tokenizer_take(&rest, "Flat profile") && !tokenizer_take(&rest, "Call graph") &&
             !tokenizer_take(&rest, "no time acc"))
        pasted_text_take_prose(reader->pasted, line);
}

static bool take_in_table(struct reader *reader, char *line)
{
    struct gprof_table *table = reader->table;
    if (pasted_text_is_ellipsis(line)) {
        table->gap_line = pasted_text_line_number(reader->pasted);
        return true;
    }
    if (table->rows > 0 || (*line != '(' && !strstr(line, "called/total")))
        return gprof_take_row(table, line);
    /* Some vendors' headings end with their units. */
    if (table->kind == GPROF_FLAT && strstr(line, "(K)"))
        table->unit = "K cycles";
    return true;
}

static bool take_line(struct reader *reader, char *line, GError **err)
{
    static GRegex *row_regex, *start_regex;
    bool is_in_table = reader->table && !reader->end_line;
    if (!*line || (is_in_table && take_in_table(reader, line)))
        return true;
    g_auto(GStrv) row = reader->table ? tokenizer_match_groups(&row_regex, ROW, line) : NULL;
    g_auto(GStrv) start =
        is_in_table ? tokenizer_match_groups(&start_regex, "^\\d+\\.\\d", line) : NULL;
    if (is_in_table && (row || start || reader->table->is_in_entry))
        return fail(err, "this row is cut short, damaged or wrapped");
    if (row && (g_ascii_isdigit(*line) || *line == '['))
        return pasted_text_refuse_break(reader->pasted, reader->end_line, err);
    if (is_in_table)
        reader->end_line = pasted_text_line_number(reader->pasted);
    if (!take_heading(reader, line))
        take_prose(reader, line);
    return true;
}

static bool read_lines(struct reader *reader, GError **err)
{
    for (char *line; (line = pasted_text_next_line(reader->pasted));) {
        if (!take_line(reader, line, err))
            return false;
        if (reader->table && reader->table->rows > BUILDER_MAX_ROWS)
            return fail(err, "a table has more than %d million rows", BUILDER_MAX_ROWS / 1000000);
    }
    if (reader->table && reader->table->is_in_entry)
        return fail(err, "it ends inside an entry of the call graph, so it is cut short");
    end_table(reader);
    add_alone(reader, reader->part);
    return pasted_text_finish(reader->pasted, err);
}

bool gprof_read(struct reading *reading, GError **err)
{
    g_autoptr(PastedText) pasted = pasted_text_new(reading);
    struct reader reader = { .pasted = pasted };
    bool is_read = read_lines(&reader, err);
    gprof_table_free(reader.table);
    gprof_table_free(reader.alone);
    return is_read;
}
