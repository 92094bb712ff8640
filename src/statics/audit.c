#include "statics/audit.h"

#include "base/name.h"

#include <string.h>

static void free_entry(void *data)
{
    struct audit_entry *entry = data;
    for (guint i = 0; i < entry->writers->len; i++)
        g_clear_pointer(&audit_writer(entry, i)->unprotected_runners, g_array_unref);
    g_array_unref(entry->writers);
    g_free(entry);
}

struct audit *audit_new(void)
{
    struct audit *audit = g_new(struct audit, 1);
    *audit = (struct audit){
        .entries = g_ptr_array_new_with_free_func(free_entry),
        .libraries = g_array_new(false, false, sizeof(struct audit_library)),
        .notes = g_ptr_array_new(),
        .strings = g_string_chunk_new(1 << 16),
    };
    return audit;
}

void audit_free(struct audit *audit)
{
    if (!audit)
        return;
    g_ptr_array_unref(audit->entries);
    g_array_unref(audit->libraries);
    g_ptr_array_unref(audit->notes);
    g_string_chunk_free(audit->strings);
    g_free(audit);
}

const char *audit_string(struct audit *audit, const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(audit->strings, mended ? mended : text);
}

struct audit_entry *audit_add(struct audit *audit, const struct audit_entry *entry)
{
    struct audit_entry *copy = g_memdup2(entry, sizeof *entry);
    copy->name = audit_string(audit, entry->name);
    copy->symbol = audit_string(audit, entry->symbol);
    copy->file = audit_string(audit, entry->file);
    copy->type = audit_string(audit, entry->type);
    copy->origin = audit_string(audit, entry->origin);
    copy->remark = audit_string(audit, entry->remark);
    copy->writers = g_array_new(false, false, sizeof(struct audit_writer));
    copy->threads = copy->unprotected_threads = (struct audit_threads){ .count = AUDIT_UNKNOWN };
    copy->is_suspect = false;
    g_ptr_array_add(audit->entries, copy);
    return copy;
}

void audit_add_writer(struct audit *audit, struct audit_entry *entry,
                      const struct audit_writer *writer)
{
    struct audit_writer copy = *writer;
    copy.name = audit_string(audit, writer->name);
    copy.host = audit_string(audit, writer->host);
    copy.file = audit_string(audit, writer->file);
    copy.callee = audit_string(audit, writer->callee);
    copy.symbol = audit_string(audit, writer->symbol);
    copy.origin = audit_string(audit, writer->origin);
    copy.threads.count = AUDIT_UNKNOWN;
    g_array_append_val(entry->writers, copy);
}

void audit_drop(struct audit *audit, bool (*is_unwanted)(const struct audit_entry *, void *),
                void *data)
{
    void **entries = audit->entries->pdata;
    guint kept = 0;
    for (guint i = 0; i < audit->entries->len; i++) {
        void *entry = entries[i];
        if (is_unwanted(entry, data))
            continue;
        entries[i] = entries[kept];
        entries[kept++] = entry;
    }
    g_ptr_array_set_size(audit->entries, (gint)kept);
}

void audit_add_library(struct audit *audit, const struct audit_library *library)
{
    struct audit_library copy = { audit_string(audit, library->name),
                                  audit_string(audit, library->path),
                                  audit_string(audit, library->problem), library->status };
    for (guint i = 0; i < audit->libraries->len; i++) {
        const struct audit_library *other =
            &g_array_index(audit->libraries, struct audit_library, i);
        if (other->path == copy.path && (copy.path || other->name == copy.name))
            return;
    }
    g_array_append_val(audit->libraries, copy);
}

static bool matches_file(const char *glob, const char *path)
{
    g_autofree char *name = path ? g_path_get_basename(path) : NULL;
    return name && (name_matches(glob, name) || name_matches(glob, path));
}

/* The name of a JVM field may be given without its class. */
static bool matches_variable(const char *glob, const char *name)
{
    const char *dot = strrchr(name, '.');
    return name_matches(glob, name) ||
           (dot && !g_ascii_isdigit(dot[1]) && name_matches(glob, dot + 1));
}

static bool matches_entry(const char *glob, const struct audit_entry *entry)
{
    bool matches = matches_variable(glob, entry->name) || matches_file(glob, entry->file) ||
                   matches_file(glob, entry->origin);
    for (guint i = 0; i < entry->writers->len && !matches; i++) {
        const struct audit_writer *writer = audit_writer(entry, i);
        matches = name_matches_function(glob, writer->name) ||
                  (writer->host && name_matches_function(glob, writer->host));
    }
    return matches;
}

static bool matches_none(const struct audit_entry *entry, void *globs)
{
    for (char *const *glob = globs; *glob; glob++)
        if (matches_entry(*glob, entry))
            return false;
    return true;
}

void audit_filter(struct audit *audit, char *const *globs)
{
    audit_drop(audit, matches_none, (void *)globs);
    audit->is_filtered = true;
}

void audit_note(struct audit *audit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *note = audit_string(audit, text);
    if (!g_ptr_array_find(audit->notes, note, NULL))
        g_ptr_array_add(audit->notes, (char *)note);
}

const char *audit_class_name(enum audit_class class)
{
    static const char *const names[AUDIT_CLASSES] = {
        [AUDIT_MUTABLE] = "mutable",
        [AUDIT_REFERENCE] = "reference",
        [AUDIT_ATOMIC] = "atomic",
        [AUDIT_LOCK] = "lock",
        [AUDIT_THREAD_LOCAL] = "thread-local",
        [AUDIT_CONSTANT] = "constant",
    };
    return names[class];
}

bool audit_is_unprotected(const struct audit_writer *writer)
{
    return !writer->only_takes_address && !writer->is_startup && !writer->locks &&
           !writer->is_atomic;
}

enum audit_concern audit_concern(const struct audit_entry *entry)
{
    enum audit_concern concern = CONCERN_NO_WRITER;
    for (guint i = 0; i < entry->writers->len; i++) {
        const struct audit_writer *writer = audit_writer(entry, i);
        enum audit_concern own = audit_is_unprotected(writer) ? CONCERN_UNPROTECTED
                                 : writer->is_startup         ? CONCERN_STARTUP
                                 : writer->only_takes_address ? CONCERN_ADDRESS_TAKEN
                                                              : CONCERN_PROTECTED;
        concern = MAX(concern, own);
    }
    return concern;
}

/* Makes a comparison function return at the first key that differs. */
#define ORDER_BY(difference)                                                                       \
    do {                                                                                           \
        int order = (difference);                                                                  \
        if (order)                                                                                 \
            return order;                                                                          \
    } while (0)

static int compare_places(const char *file_a, uint32_t line_a, const char *file_b, uint32_t line_b)
{
    ORDER_BY(!file_a - !file_b);
    ORDER_BY(g_strcmp0(file_a, file_b));
    return (line_a > line_b) - (line_a < line_b);
}

static int compare_writers(const void *left, const void *right)
{
    const struct audit_writer *a = left, *b = right;
    ORDER_BY(a->only_takes_address - b->only_takes_address);
    ORDER_BY(a->is_startup - b->is_startup);
    ORDER_BY(a->locks - b->locks);
    ORDER_BY(a->is_atomic - b->is_atomic);
    ORDER_BY(a->is_by_one_thread - b->is_by_one_thread);
    ORDER_BY(a->changes_contents - b->changes_contents);
    ORDER_BY(b->threads.count - a->threads.count);
    ORDER_BY(strcmp(a->name, b->name));
    ORDER_BY(g_strcmp0(a->host, b->host));
    ORDER_BY(compare_places(a->file, a->line, b->file, b->line));
    ORDER_BY(g_strcmp0(a->origin, b->origin));
    ORDER_BY((a->addr > b->addr) - (a->addr < b->addr));
    return g_strcmp0(a->callee, b->callee);
}

/* A reference whose contents are changed matters as much as a variable that is assigned. */
static int rank_of_class(const struct audit_entry *entry)
{
    bool is_changed = entry->class == AUDIT_REFERENCE && audit_concern(entry) >= CONCERN_PROTECTED;
    return is_changed ? AUDIT_MUTABLE : (int)entry->class;
}

static int compare_entries(const void *left, const void *right)
{
    const struct audit_entry *a = *(void *const *)left, *b = *(void *const *)right;
    ORDER_BY(b->is_suspect - a->is_suspect);
    ORDER_BY(a->is_suspect ? b->unprotected_threads.count - a->unprotected_threads.count : 0);
    ORDER_BY(a->is_in_libc - b->is_in_libc);
    ORDER_BY(rank_of_class(a) - rank_of_class(b));
    ORDER_BY((int)audit_concern(b) - (int)audit_concern(a));
    ORDER_BY((int)a->class - (int)b->class);
    ORDER_BY(compare_places(a->file, a->line, b->file, b->line));
    ORDER_BY(g_strcmp0(a->origin, b->origin));
    return strcmp(a->name, b->name);
}

static void sort_writers(GArray *writers)
{
    g_array_sort(writers, compare_writers);
    struct audit_writer *all = (struct audit_writer *)writers->data;
    guint kept = 0;
    for (guint i = 0; i < writers->len; i++)
        if (kept == 0 || compare_writers(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
        else
            g_clear_pointer(&all[i].unprotected_runners, g_array_unref);
    g_array_set_size(writers, kept);
}

void audit_sort(struct audit *audit)
{
    for (guint i = 0; i < audit->entries->len; i++)
        sort_writers(((struct audit_entry *)audit->entries->pdata[i])->writers);
    g_ptr_array_sort(audit->entries, compare_entries);
}
