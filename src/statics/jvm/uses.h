/* jvm_uses: what the code of all classes does with each field, and who calls private methods. */
#pragma once

#include "statics/jvm/guards.h"
#include "statics/jvm/program.h"

/* One instruction. What a compiler's accessor does counts as done where that is called. */
struct jvm_site {
    struct jvm_site *next; /* The one that was found before it. */
    const struct jvm_member *method;
    const struct jvm_member *callee; /* Only in `object_calls`. */
    uint16_t pc, line;
    uint8_t guard;          /* A jvm_guard. */
    bool follows_read;      /* The method has read the field before. */
    bool is_lazy;           /* It has found the field null, and now fills it. */
    bool is_double_checked; /* It first looked without the lock that it now holds. */
};

/* What holds at a site, also by way of all callers if its method is private. */
struct jvm_context {
    enum jvm_guard guard;
    bool is_startup; /* Only class initialisers run it. */
};

struct jvm_use {
    struct jvm_site
        *initialisers;        /* Stores by the class's own initialiser, or else constructors. */
    struct jvm_site *writes;  /* Other stores. */
    struct jvm_site *changes; /* To the array or object that a static field holds. */
    struct jvm_site
        *object_calls;      /* Of the input's own methods, on the object in a static field. */
    struct jvm_site *calls; /* Of a private method. */
    bool has_handle;        /* So its callers are not all known. */
    bool is_monitor;        /* Code synchronizes on what it holds. */
    /* For jvm_uses.c: */
    bool has_context;
    struct jvm_context context;           /* At a method's start. */
    const struct jvm_member *gets, *sets; /* The field that an accessor stands for. */
};

typedef struct jvm_uses {
    struct jvm_use *all;
    unsigned count;
    /* Stores to static fields of classes that are not in the program. */
    unsigned stray_count;
    const struct class_constant *first_stray;
} JvmUses;

/* Fails on damaged code. */
struct jvm_uses *jvm_uses_find(struct jvm_program *program, GError **err);
void jvm_uses_free(struct jvm_uses *uses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JvmUses, jvm_uses_free)

struct jvm_use *jvm_uses_of(const struct jvm_uses *uses, const struct jvm_member *member);

struct jvm_context jvm_uses_context(struct jvm_uses *uses, const struct jvm_site *site);
