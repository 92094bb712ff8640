/* TAU's profile.NODE.CONTEXT.THREAD files, alone or in a folder. With several metrics, each has a
 * folder MULTI__NAME of its own. */
#include "base/fail.h"
#include "base/replacement.h"
#include "formats/tau.h"
#include "formats/words.h"

bool tau_sniff(const char *head, size_t size_bytes)
{
    return words_match("^\\s*\\d+\\s+templated_functions\\S*\\s*$", head, size_bytes);
}

static char *next_line(struct source *source, GError **err)
{
    char *line = NULL;
    while ((line = source_line(source)) && !*line)
        continue;
    return line ? words_skip_blanks(line)
                : fail(err, "it ends before its last row, so it is cut short");
}

/* Names are not escaped, so the last quote ends one. Gives what follows, or NULL. */
static char *take_name(char *line, const char **name)
{
    char *end = strrchr(line, '"');
    if (*line != '"' || end == line)
        return NULL;
    *end = '\0';
    *name = line + 1;
    return end + 1;
}

static int take_numbers(char *text, double *numbers, int limit)
{
    int count = 0;
    while (text && count < limit && words_take_number(&text, &numbers[count]))
        count++;
    return text && *words_skip_blanks(text) ? 0 : count;
}

static bool take_row(struct tau_place place, struct source *source, char *line, GError **err)
{
    struct tau_row row = { .self_stddev = NAN };
    char *group = g_strrstr(line, " GROUP=\"");
    if (group && g_str_has_suffix(group + strlen(" GROUP=\""), "\"")) {
        *group = *strrchr(group + 1, '"') = '\0';
        row.group = group + strlen(" GROUP=\"");
    }
    double numbers[6];
    int count = take_numbers(take_name(line, &row.name), numbers, 6);
    if (count < 5 || numbers[0] < 0 || numbers[1] < 0)
        return fail(err, "this row is cut short or damaged");
    row.calls = numbers[0];
    row.child_calls = numbers[1];
    row.self = numbers[2];
    row.total = numbers[3];
    if (count == 6 && row.calls > 0)
        row.self_stddev = sqrt(fabs(numbers[4] / row.calls - pow(row.self / row.calls, 2)));
    tau_add_row(place, row);
    for (int64_t single_calls = (int64_t)fmin(numbers[count - 1], 1e15); single_calls > 0;
         single_calls--)
        if (!next_line(source, err))
            return false;
    return true;
}

static bool take_count(char *line, const char *word, int64_t *count)
{
    double number = 0;
    if (!words_take_amounts(&line, &number, 1) || !words_take(&line, word))
        return false;
    *count = (int64_t)fmin(number, 1e15);
    return true;
}

static bool take_events(struct tau_place place, struct source *source, GError **err)
{
    int64_t left = 0;
    for (char *line; (line = source_line(source));) {
        struct tau_event event = { 0 };
        double numbers[5];
        line = words_skip_blanks(line);
        if (left == 0 || *line == '#' || !*line) {
            take_count(line, "userevents", &left);
            continue;
        }
        if (take_numbers(take_name(line, &event.name), numbers, 5) != 5)
            return fail(err, "this user event is cut short or damaged");
        double stddev =
            numbers[0] > 0 ? sqrt(fabs(numbers[4] / numbers[0] - pow(numbers[3], 2))) : NAN;
        tau_add_event(place, (struct tau_event){ event.name, numbers[0], numbers[1], numbers[2],
                                                 numbers[3], stddev });
        left--;
    }
    return left == 0 || fail(err, "it ends before its last user event, so it is cut short");
}

static void take_command(struct intake *intake, const char *metadata)
{
    static GRegex *regex;
    g_auto(GStrv) found =
        words_groups(&regex, "<name>Command Line</name><value>([^<&]*)<", metadata);
    if (found && !intake_run(intake)->command)
        intake_run(intake)->command = profile_text(intake_profile(intake), g_strstrip(found[1]));
}

static char **ids_in(const char *path)
{
    static GRegex *regex;
    return words_groups(&regex, "(?:^|/)profile\\.(\\d+)\\.(\\d+)\\.(\\d+)(?:\\.gz)?\\z", path);
}

static bool read_file(struct tau_place place, const char *path, struct source *source, GError **err)
{
    g_auto(GStrv) ids = ids_in(path);
    int64_t left = 0;
    char *line = NULL;
    while ((line = next_line(source, err)) && !take_count(line, "templated_functions", &left))
        continue;
    if (!line)
        return false;
    place.thread = ids ? tau_thread(place.intake, ids[1], ids[2], ids[3])
                       : tau_thread(place.intake, "0", "0", "0");
    place.measure = tau_measure(place.intake, line);
    while ((line = next_line(source, err)) && (left > 0 || *line == '#')) {
        if (*line == '#')
            take_command(place.intake, line);
        else if (left--, !take_row(place, source, line, err))
            return false;
    }
    if (line && !take_count(line, "aggregates", &left))
        return fail(err, "its rows should have ended here, with the number of aggregates");
    return line && take_events(place, source, err);
}

bool tau_read(struct reading *reading, GError **err)
{
    if (!read_file((struct tau_place){ .intake = reading->intake }, reading->path, reading->source,
                   err))
        return false;
    tau_finish(reading->intake);
    return true;
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list(const char *folder, const char *prefix, GError **err)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, err);
    if (!dir)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(dir));)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_version);
    return paths;
}

static bool read_metric(struct tau_place place, const char *folder, int *file_count, GError **err)
{
    g_autoptr(GPtrArray) paths = list(folder, "profile.", err);
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_auto(GStrv) ids = ids_in(path);
        if (!ids)
            continue;
        g_autoptr(Source) source = source_open(path, err);
        if (!source)
            return false;
        g_autoptr(GError) cause = NULL, source_failure = NULL;
        bool is_read = read_file(place, path, source, &cause);
        if (!source_check(source, &source_failure) || !is_read)
            return fail(err, "%s, line %" G_GINT64_FORMAT ", read as TAU: %s", path,
                        source_line_number(source),
                        (source_failure ? source_failure : cause)->message);
        ++*file_count;
    }
    return paths;
}

struct profile *tau_read_folder(const char *folder, GError **err)
{
    g_autoptr(Intake) intake = intake_new("TAU");
    g_autoptr(GPtrArray) metrics = list(folder, "MULTI__", err);
    if (!metrics)
        return NULL;
    if (metrics->len == 0)
        g_ptr_array_add(metrics, g_strdup(folder));
    int first_count = 0;
    for (guint i = 0; i < metrics->len; i++) {
        int count = 0;
        if (!read_metric((struct tau_place){ intake, .repeats_counts = i > 0 }, metrics->pdata[i],
                         &count, err))
            return NULL;
        first_count = i ? first_count : count;
        if (count == 0 || count != first_count)
            return fail(err, "%s is a folder with %s of TAU's profile.N.C.T files",
                        (char *)metrics->pdata[i],
                        count ? "another number than the first metric" : "none");
    }
    tau_finish(intake);
    return intake_finish(intake, err);
}

static void put_sheet(FILE *out, const struct tau_sheet *sheet, const char *kind)
{
    fprintf(out, "%u %s\n# Name Calls Subrs Excl Incl ProfileCalls\n", sheet->rows->len, kind);
    for (guint i = 0; i < sheet->rows->len; i++) {
        const struct tau_row *row = PROFILE_ROW(sheet->rows, tau_row, i);
        fprintf(out, "\"%s\" %.0f %.0f %.16G %.16G 0 GROUP=\"%s\" \n", row->name, row->calls,
                row->child_calls, row->self, row->total, row->group);
    }
    fputs("0 aggregates\n", out);
    if (sheet->events->len)
        fprintf(out, "%u userevents\n# eventname numevents max min mean sumsqr\n",
                sheet->events->len);
    for (guint i = 0; i < sheet->events->len; i++) {
        const struct tau_event *event = PROFILE_ROW(sheet->events, tau_event, i);
        fprintf(out, "\"%s\" %.0f %.16G %.16G %.16G %.16G\n", event->name, event->n, event->max,
                event->min, event->mean, event->n * (pow(event->stddev, 2) + pow(event->mean, 2)));
    }
}

bool tau_write_folder(const char *folder, const struct scope *scope, GError **err)
{
    g_auto(TauBook) book = tau_book_new(scope);
    for (guint i = 0; i < book.sheets->len; i++) {
        const struct tau_sheet *sheet = PROFILE_ROW(book.sheets, tau_sheet, i);
        g_autofree char *path =
            g_strdup_printf("%s/profile.%d.0.%d", folder, sheet->node, sheet->thread);
        g_auto(Replacement) file = { 0 };
        if (!replacement_open(&file, path, err))
            return false;
        put_sheet(file.file, sheet, book.kind);
        if (!replacement_commit(&file, err))
            return false;
    }
    return true;
}
