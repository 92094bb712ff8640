/* audit: the static state of a program, as the readers of native and JVM code fill it in. The audit
 * owns all that it points to, and copies each string that it is given. Unknown is NULL or line 0.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { AUDIT_UNKNOWN = -1 }; /* A size, or a number of threads. */

enum audit_class {
    AUDIT_MUTABLE,
    AUDIT_REFERENCE, /* Fixed, but to something mutable. */
    AUDIT_ATOMIC,
    AUDIT_LOCK,
    AUDIT_THREAD_LOCAL,
    AUDIT_CONSTANT,
    AUDIT_CLASSES
};

/* How many threads of one process ran some code. Left to suspects_find. */
struct audit_threads {
    int count;
    bool may_be_more; /* Only samples tell. */
};

/* One place in the code that writes an entry, or takes its address. A function may have several. */
struct audit_writer {
    const char *name;            /* The function or method, which is never NULL. */
    const char *host;            /* The real function, if that one was inlined into it. */
    const char *callee;          /* The function that it passes the address to, if it does. */
    const char *symbol, *origin; /* Of the real function, as are those of an entry, */
    uint64_t addr;               /* and its address. */
    const char *file;
    uint32_t line;
    bool only_takes_address;
    bool is_startup; /* It runs only before main, or once under a guard. */
    bool locks;      /* Its function has taken a lock, or is called only by those that have. */
    bool is_atomic;  /* The write itself is. */
    bool is_jvm;     /* Its symbol is then its name in a perf map. */
    bool is_by_one_thread; /* Of an OpenMP team, as in a `single` or `master` block. */
    bool changes_contents; /* It changes the object that a JVM field holds, not the field. */
    struct audit_threads threads;
    /* The threads that can have come here with no protection, as int32_t. If this is NULL, they are
     * all those that ran the function. The entry owns it. */
    GArray *unprotected_runners;
};

struct audit_entry {
    const char *name; /* "function::name" or "package.Class.field"; never NULL. */
    const char *symbol;
    const char *file;
    uint32_t line;
    const char *type;
    const char *origin; /* The binary, class file or "archive(member)" that holds it. */
    const char *remark; /* A few words, such as "lazy singleton" or "volatile". */
    int64_t size_bytes;
    enum audit_class class;
    bool is_toolchains; /* A compiler or linker made it, so it is listed only on request. */
    bool is_in_libc;    /* The hidden state of a function, which is named, and its callers. */
    bool has_unknown_writers;
    bool is_from_library; /* Only a library that the user has not named has it. */
    /* Left to the functions of the audit: */
    GArray *writers; /* Of audit_writer. */
    struct audit_threads threads, unprotected_threads;
    bool is_suspect;
    bool is_new;         /* To the baseline, */
    const char *comment; /* or else what that says of it. */
};

/* From LIBRARY_NOT_FOUND on, the audit is incomplete against the user's wishes. */
enum library_status {
    LIBRARY_AUDITED,
    LIBRARY_SYSTEM,
    LIBRARY_SKIPPED, /* With --no-libraries. */
    LIBRARY_NOT_FOUND,
    LIBRARY_UNREADABLE,
};

/* A shared library that an audited file uses, and that the user has not named. */
struct audit_library {
    const char *name;
    const char *path;    /* NULL if it was not found. */
    const char *problem; /* Why it is unreadable. */
    enum library_status status;
};

typedef struct audit {
    GPtrArray *entries;
    GArray *libraries; /* Of audit_library. */
    GPtrArray *notes;  /* Sentences on what could not be found out. */
    bool has_profile, has_baseline;
    bool includes_libraries; /* The own libraries of programs and libraries were looked for. */
    bool is_filtered;
    bool may_miss_suspects; /* The profile does not tell all who ran the writers. */
    GStringChunk *strings;
} Audit;

struct audit *audit_new(void);
void audit_free(struct audit *audit); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_free)

/* Returns the audit's copy, which stays where it is and may be changed. */
struct audit_entry *audit_add(struct audit *audit, const struct audit_entry *entry);
/* In any order. Repeats are dropped by audit_sort. */
void audit_add_writer(struct audit *audit, struct audit_entry *entry,
                      const struct audit_writer *writer);
/* Does nothing if the library is listed already. */
void audit_add_library(struct audit *audit, const struct audit_library *library);
/* Keeps only the entries that one of `globs` matches: by name, by source file, by module, or by the
 * name of a writer. The list ends at NULL. */
void audit_filter(struct audit *audit, char *const *globs);
void audit_drop(struct audit *audit, bool (*is_unwanted)(const struct audit_entry *, void *),
                void *data);
/* A note that has been made before is dropped. */
void audit_note(struct audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A copy that lives as long as the audit, in valid UTF-8. Equal texts share one. Accepts NULL. */
const char *audit_string(struct audit *audit, const char *text);

/* Orders entries by how much they deserve a look and then by place, and writers likewise. */
void audit_sort(struct audit *audit);

const char *audit_class_name(enum audit_class class);

/* The most worrying thing that is seen to be done to an entry. */
enum audit_concern {
    CONCERN_NO_WRITER,
    CONCERN_STARTUP,
    CONCERN_ADDRESS_TAKEN,
    CONCERN_PROTECTED, /* Written under a lock, or atomically. */
    CONCERN_UNPROTECTED,
};

enum audit_concern audit_concern(const struct audit_entry *entry);
bool audit_is_unprotected(const struct audit_writer *writer); /* And a write. */

static inline struct audit_writer *audit_writer(const struct audit_entry *entry, guint index)
{
    return &g_array_index(entry->writers, struct audit_writer, index);
}
