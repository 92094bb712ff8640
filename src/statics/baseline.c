#include "statics/baseline.h"

#include "base/atomic_file.h"
#include "base/fail.h"

#include <sys/stat.h>

/* The first line says whether the libraries that tare finds by itself were reviewed too. */
#define TITLE "# Static state that has been reviewed, for 'tare statics --fail-on-new'."
#define TITLE_WITH_LIBRARIES                                                                       \
    "# Reviewed static state, libraries included, for 'tare statics --fail-on-new'."
#define HEADING TITLE "\n# After each entry, say why it is safe: name [class]  # Because...\n"
#define GONE "# Gone: "
enum { MAX_BASELINE_BYTES = 64 << 20 };

struct line {
    char *text;
    char *key;        /* The file and name of an entry. NULL for a comment or an empty line. */
    const char *rest; /* What follows the class in `text`. */
    int class_offset; /* Where the class's opening bracket is in `text`. */
    enum audit_class class;
    const struct audit_entry *entry; /* The entry that this line is matched with, or NULL. */
};

struct baseline {
    GPtrArray *lines;
    const char *line_end;
};

static void free_line(void *data)
{
    struct line *line = data;
    g_free(line->text);
    g_free(line->key);
    g_free(line);
}

/* Normalises a key, so that it fits on one line and a user may align it with spaces. A key cannot
 * start with #, which would make its line a comment. */
static char *tidy_key(const char *text, size_t length)
{
    GString *key = g_string_new(NULL);
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (!g_unichar_isspace(c))
            g_string_append_unichar(key, g_unichar_isprint(c) && (c != '#' || key->len) ? c : '?');
        else if (key->len > 0 && key->str[key->len - 1] != ' ')
            g_string_append_c(key, ' ');
    }
    return g_strchomp(g_string_free(key, false));
}

static char *key_of(const struct audit_entry *entry)
{
    const char *slash = entry->file ? strrchr(entry->file, '/') : NULL;
    const char *file = entry->is_in_libc ? "libc" : slash ? slash + 1 : entry->file;
    g_autofree char *text = g_strconcat(file ? file : "", file ? ": " : "", entry->name, NULL);
    return tidy_key(text, strlen(text));
}

static const char *skip_spaces(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

/* A C++ name may hold spaces, brackets and #. So the name ends at the first "[class]" that is
 * followed by a comment or by the end of the line. */
static bool parse_entry(struct line *line)
{
    for (const char *at = line->text; (at = strchr(at, '[')); at++) {
        for (enum audit_class class = 0; class < AUDIT_CLASSES; class ++) {
            size_t length = strlen(audit_class_name(class));
            if (strncmp(at + 1, audit_class_name(class), length) != 0 || at[length + 1] != ']' ||
                !strchr("#", *skip_spaces(at + length + 2)))
                continue;
            line->class_offset = (int)(at - line->text);
            line->key = tidy_key(line->text, line->class_offset);
            line->class = class;
            line->rest = at + length + 2;
            return true;
        }
    }
    return false;
}

static struct baseline *parse(const char *text, const char *path, GError **err)
{
    g_autoptr(Baseline) baseline = g_new(struct baseline, 1);
    baseline->lines = g_ptr_array_new_with_free_func(free_line);
    baseline->line_end = strstr(text, "\r\n") ? "\r\n" : "\n";
    while (*text) {
        size_t length = strcspn(text, "\r\n");
        struct line *line = g_new0(struct line, 1);
        g_ptr_array_add(baseline->lines, line);
        line->text = g_strndup(text, length);
        if (!strchr("#", *skip_spaces(line->text)) && !parse_entry(line))
            return fail(err,
                        "%s:%u: this is neither a # comment nor an entry, such as "
                        "'csv.c: buffer [mutable]  # why it is safe'",
                        path, baseline->lines->len);
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    return g_steal_pointer(&baseline);
}

struct baseline *baseline_new(void)
{
    return parse(HEADING, NULL, NULL);
}

struct baseline *baseline_read(const char *path, GError **err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(err, "cannot read the baseline %s", path);
    if (status.st_size > MAX_BASELINE_BYTES)
        return fail(err, "%s is not a baseline: it is over 64 MiB", path);
    g_autofree char *bytes = NULL;
    size_t size_bytes = 0, text_bytes = 0;
    if (!g_file_get_contents(path, &bytes, &size_bytes, err))
        return NULL;
    bool is_utf16 = g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff");
    g_autofree char *text = g_convert(bytes, (gssize)size_bytes, "UTF-8",
                                      is_utf16 ? "UTF-16" : "UTF-8", NULL, &text_bytes, NULL);
    if (!text || !g_utf8_validate(text, (gssize)text_bytes, NULL))
        return fail(err, "%s is not a baseline, or is not saved as UTF-8", path);
    return parse(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), path, err);
}

void baseline_free(struct baseline *baseline)
{
    g_ptr_array_unref(baseline->lines);
    g_free(baseline);
}

static bool belongs(const struct audit_entry *entry)
{
    return entry->class != AUDIT_CONSTANT && !entry->is_from_toolchain;
}

static int compare_places(const void *left, const void *right)
{
    const struct audit_entry *a = *(void *const *)left, *b = *(void *const *)right;
    int order = a->is_from_library - b->is_from_library;
    order = order ? order : g_strcmp0(a->file, b->file);
    return order                ? order
           : a->line != b->line ? (a->line > b->line ? 1 : -1)
                                : strcmp(a->name, b->name);
}

/* Pairs entries with lines, and returns a table from each entry to its line. A line stands for one
 * entry, so a second variable of the same name needs a second line. The first pass pairs those
 * whose classes are equal too. */
static GHashTable *match(struct baseline *baseline, const GPtrArray *entries)
{
    GHashTable *matched = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < baseline->lines->len; i++)
        ((struct line *)baseline->lines->pdata[i])->entry = NULL;
    for (int is_exact = true; is_exact >= 0; is_exact--) {
        g_autoptr(GHashTable) free_lines =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
        for (guint i = 0; i < baseline->lines->len; i++) {
            struct line *line = baseline->lines->pdata[i];
            if (!line->key || line->entry)
                continue;
            g_autofree char *key = g_strdup_printf("%d %s", is_exact * line->class, line->key);
            if (!g_hash_table_contains(free_lines, key))
                g_hash_table_insert(free_lines, g_strdup(key), g_queue_new());
            g_queue_push_tail(g_hash_table_lookup(free_lines, key), line);
        }
        for (guint i = 0; i < entries->len; i++) {
            const struct audit_entry *entry = entries->pdata[i];
            g_autofree char *name = key_of(entry);
            g_autofree char *key = g_strdup_printf("%d %s", is_exact * entry->class, name);
            GQueue *lines = g_hash_table_lookup(free_lines, key);
            if (!lines || g_queue_is_empty(lines) || g_hash_table_contains(matched, entry))
                continue;
            struct line *line = g_queue_pop_head(lines);
            line->entry = entry;
            g_hash_table_insert(matched, (void *)entry, line);
        }
    }
    return matched;
}

/* Returns the entries that belong in a baseline, in an order that does not depend on a profile. */
static GPtrArray *entries_of(const struct audit *audit)
{
    GPtrArray *entries = g_ptr_array_new();
    for (guint i = 0; i < audit->entries->len; i++)
        if (belongs(audit->entries->pdata[i]))
            g_ptr_array_add(entries, audit->entries->pdata[i]);
    g_ptr_array_sort(entries, compare_places);
    return entries;
}

static bool leaves_out_libraries(const struct baseline *baseline)
{
    return baseline->lines->len > 0 &&
           g_str_equal(((const struct line *)baseline->lines->pdata[0])->text, TITLE);
}

void baseline_apply(struct baseline *baseline, struct audit *audit)
{
    g_autoptr(GPtrArray) entries = entries_of(audit);
    g_autoptr(GHashTable) lines = match(baseline, entries);
    guint unchecked_count = 0, gone_count = 0;
    for (guint i = 0; i < entries->len; i++) {
        struct audit_entry *entry = entries->pdata[i];
        const struct line *line = g_hash_table_lookup(lines, entry);
        if (!line && entry->is_from_library && leaves_out_libraries(baseline)) {
            unchecked_count++;
            continue;
        }
        /* A variable that has become less safe needs another review. */
        entry->is_new = !line || (entry->class < line->class && entry->class <= AUDIT_REFERENCE);
        const char *mark = entry->is_new ? NULL : strchr(line->rest, '#');
        g_autofree char *comment = mark ? g_strstrip(g_strdup(mark + 1)) : NULL;
        entry->comment = comment && *comment ? audit_string(audit, comment) : NULL;
    }
    for (guint i = 0; i < baseline->lines->len; i++) {
        const struct line *line = baseline->lines->pdata[i];
        gone_count += line->key && !line->entry;
    }
    if (gone_count > 0)
        audit_note(audit,
                   "%u of the baseline's entries no longer exist%s; --write-baseline "
                   "updates it.",
                   gone_count, gone_count == 1 ? "s" : "");
    if (unchecked_count > 0)
        audit_note(audit,
                   "The baseline was written without the libraries, so %u of their entries %s not "
                   "checked. --write-baseline adds them.",
                   unchecked_count, unchecked_count == 1 ? "is" : "are");
    audit->has_baseline = true;
}

static void write_line(FILE *out, const struct line *line, const char *end)
{
    if (line->entry)
        fprintf(out, "%.*s[%s]%s%s", line->class_offset, line->text,
                audit_class_name(line->entry->class), line->rest, end);
    else if (!line->key || strchr(line->rest, '#')) /* Never delete a user's comment. */
        fprintf(out, "%s%s%s", line->key ? GONE : "", line->text, end);
}

bool baseline_write(struct baseline *baseline, const struct audit *audit, const char *path,
                    GError **err)
{
    g_autoptr(GPtrArray) entries = entries_of(audit);
    g_autoptr(GHashTable) lines = match(baseline, entries);
    if (audit->includes_libraries && leaves_out_libraries(baseline)) {
        struct line *title = baseline->lines->pdata[0];
        g_free(title->text);
        title->text = g_strdup(TITLE_WITH_LIBRARIES);
    }
    g_auto(AtomicFile) atomic_file = { 0 };
    if (!atomic_file_open(&atomic_file, path, err))
        return false;
    for (guint i = 0; i < baseline->lines->len; i++)
        write_line(atomic_file.file, baseline->lines->pdata[i], baseline->line_end);
    for (guint i = 0; i < entries->len; i++) {
        const struct audit_entry *entry = entries->pdata[i];
        g_autofree char *key = key_of(entry);
        if (!g_hash_table_contains(lines, entry))
            fprintf(atomic_file.file, "%s [%s]%s", key, audit_class_name(entry->class),
                    baseline->line_end);
    }
    return atomic_file_commit(&atomic_file, err);
}
