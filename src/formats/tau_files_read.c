/* TAU's profile.NODE.CONTEXT.THREAD files, alone or in a folder. With several metrics, each has a
 * folder MULTI__NAME of its own. */
#include "base/fail.h"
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

static bool is_heading(char *line)
{
    return take_count(line, "templated_functions", &(int64_t){ 0 });
}

/* Stops at the end, or at the heading of another file, which it gives. */
static bool take_events(struct tau_place place, struct source *source, char **heading, GError **err)
{
    int64_t left = 0;
    for (char *line; (line = *heading = source_line(source)) && !is_heading(line);) {
        struct tau_event event = { 0 };
        double numbers[5];
        line = words_skip_blanks(line);
        if (left == 0 && *line == '"')
            return fail(err, "this row comes after all those that the headings promise");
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

static bool take_rows(struct tau_place place, struct source *source, char *heading, GError **err)
{
    int64_t left = 0;
    char *line = NULL;
    take_count(heading, "templated_functions", &left);
    while ((line = next_line(source, err)) && (left > 0 || *line == '#')) {
        if (*line == '#')
            take_command(place.intake, line);
        else if (left--, !take_row(place, source, line, err))
            return false;
    }
    return line && (take_count(line, "aggregates", &left) ||
                    fail(err, "its rows should have ended here, with the number of aggregates"));
}

/* Several files may have been joined, as by cat. Each is then the next thread of its metric. */
static bool read_file(struct intake *intake, const char *path, struct source *source, GError **err)
{
    g_auto(GStrv) ids = ids_in(path);
    int files[INTAKE_MAX_MEASURES] = { 0 };
    char *heading = NULL;
    while (!heading || !is_heading(heading))
        if (!(heading = next_line(source, err)))
            return false;
    while (heading && !intake_is_full(intake)) {
        int32_t measure = tau_measure(intake, heading);
        int earlier = files[measure % INTAKE_MAX_MEASURES]++;
        g_autofree char *thread =
            ids && !earlier ? g_strdup(ids[3]) : g_strdup_printf("%d", earlier);
        struct tau_place place = {
            intake, tau_thread(intake, ids ? ids[1] : "0", ids ? ids[2] : "0", thread), measure,
            .repeats_counts = measure > 0
        };
        if (earlier)
            intake_note(
                intake, "joined-files",
                "The text is several of TAU's files, which are taken for the threads of one "
                "rank, in their order. Give their folder to keep their own numbers.");
        if (!take_rows(place, source, heading, err) || !take_events(place, source, &heading, err))
            return false;
    }
    return true;
}

bool tau_read(struct reading *reading, GError **err)
{
    if (!read_file(reading->intake, reading->path, reading->source, err))
        return false;
    tau_finish(reading->intake);
    return true;
}

static bool read_path(struct intake *intake, const char *path, GError **err)
{
    g_autoptr(Source) source = source_open(path, err);
    if (!source)
        return false;
    g_autoptr(GError) cause = NULL;
    bool is_read = read_file(intake, path, source, &cause), is_whole = source_check(source, err);
    if (is_read && is_whole)
        return true;
    if (is_whole)
        g_propagate_error(err, g_steal_pointer(&cause));
    g_prefix_error(err, "%s, line %" G_GINT64_FORMAT ", read as TAU: ", path,
                   source_line_number(source));
    return false;
}

bool tau_are_files_of_one_run(char *const *paths)
{
    g_autofree char *first_folder = g_path_get_dirname(paths[0]);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *paths; paths++) {
        g_autofree char *folder = g_path_get_dirname(*paths);
        g_auto(GStrv) ids = ids_in(*paths);
        if (!ids || !g_str_equal(folder, first_folder) || !g_hash_table_add(seen, *paths))
            return false;
    }
    return true;
}

struct profile *tau_read_files(char *const *paths, GError **err)
{
    g_autoptr(Intake) intake = intake_new("TAU");
    for (; *paths; paths++)
        if (!read_path(intake, *paths, err))
            return NULL;
    tau_finish(intake);
    return intake_finish(intake, err);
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

static bool read_metric(struct intake *intake, const char *folder, int *file_count, GError **err)
{
    g_autoptr(GPtrArray) paths = list(folder, "profile.", err);
    for (guint i = 0; paths && i < paths->len; i++) {
        g_auto(GStrv) ids = ids_in(paths->pdata[i]);
        if (ids && !read_path(intake, paths->pdata[i], err))
            return false;
        *file_count += ids != NULL;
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
        if (!read_metric(intake, metrics->pdata[i], &count, err))
            return NULL;
        first_count = i ? first_count : count;
        if (count == 0 && metrics->len == 1)
            return fail(err,
                        "%s is a folder with neither .tare files nor TAU's profile.N.C.T files",
                        folder);
        if (count == 0 || count != first_count)
            return fail(err, "%s is a folder with %s of TAU's profile.N.C.T files",
                        (char *)metrics->pdata[i],
                        count ? "another number than the first metric" : "none");
    }
    tau_finish(intake);
    return intake_finish(intake, err);
}
