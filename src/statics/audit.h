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

/* One place in the code that writes an entry, or takes its address. A function may have several. */
struct audit_writer {
    const char *name; /* The function or method, which is never NULL. */
    const char *host; /* The real function, if that one was inlined into it. */
    const char *file;
    uint32_t line;
    bool only_takes_address;
    bool is_startup; /* It runs only before main, or once under a guard. */
    bool locks;      /* Its function takes a lock, or is called only by those that do. */
    bool is_atomic;  /* The write itself is. */
    int threads;     /* Left to suspects_find. */
};

struct audit_entry {
    const char *name; /* "function::name" or "package.Class.field"; never NULL. */
    const char *file;
    uint32_t line;
    const char *type;
    const char *origin; /* The binary, class file or "archive(member)" that holds it. */
    const char *remark; /* A few words, such as "lazy singleton" or "volatile". */
    int64_t size_bytes;
    enum audit_class class;
    bool is_toolchains; /* A compiler or linker made it, so it is listed only on request. */
    bool is_in_libc;    /* The hidden state of a function, which is named, and its callers. */
    /* Left to the functions of the audit: */
    GArray *writers; /* Of audit_writer. */
    int threads;
    bool is_suspect;
};

typedef struct audit {
    GPtrArray *entries;
    GPtrArray *notes; /* Sentences on what could not be found out. */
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
/* A note that has been made before is dropped. */
void audit_note(struct audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A copy that lives as long as the audit, in valid UTF-8. Equal texts share one. Accepts NULL. */
const char *audit_string(struct audit *audit, const char *text);

/* Orders entries by how much they deserve a look and then by place, and writers likewise. */
void audit_sort(struct audit *audit);

const char *audit_class_name(enum audit_class class);
/* Whether code other than start-up code is seen to write it. */
bool audit_is_written(const struct audit_entry *entry);
