/* jvm_program: the classes under audit, and how their names for each other resolve. A class may be
 * there several times, as in a multi-release jar. Then names resolve to the first copy that has
 * them, and the others follow it in a list. */
#pragma once

#include "statics/jvm/class_file.h"

struct jvm_member {
    const struct jvm_class *class;
    const struct class_member *declared;
    struct jvm_member *first_copy, *next_copy;
    unsigned number; /* For tables by member. Copies share one. */
};

struct jvm_class {
    struct class_file *file;
    char *origin;     /* Such as "a.jar(p/C.class)". */
    unsigned release; /* The N of META-INF/versions/N, or 0. */
    struct jvm_member *fields, *methods;
    struct jvm_class *next_copy;
    unsigned last_search;
};

typedef struct jvm_program {
    GPtrArray *classes;
    GHashTable *classes_by_name, *members;
    unsigned searches;
} JvmProgram;

struct jvm_program *jvm_program_new(void);
void jvm_program_free(struct jvm_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JvmProgram, jvm_program_free)

/* Takes the file. */
void jvm_program_add(struct jvm_program *program, struct class_file *file, const char *origin,
                     unsigned release);
unsigned jvm_program_member_count(const struct jvm_program *program);

/* NULL for what is not among the classes. */
struct jvm_class *jvm_program_class(const struct jvm_program *program, const char *name);
/* The field or method that a constant names, which its owner may have inherited. */
const struct jvm_member *jvm_program_resolve(struct jvm_program *program,
                                             const struct class_constant *constant);

char *jvm_member_name(const struct jvm_member *member); /* "package.Class.member" */
char *jvm_class_source(const struct jvm_class *class);  /* "package/Class.java", or NULL. */
bool jvm_member_is(const struct jvm_member *member, const char *name);
