/* known_classes: what tare knows about the JDK's classes, and a few other common ones. Names are
 * written as in class files, such as "java/util/Map". */
#pragma once

#include "statics/jvm/class_file.h"

/* How an object behaves when threads share it. From NATURE_IMMUTABLE to NATURE_UNSAFE, each needs
 * more review than the one before. */
enum jvm_nature {
    NATURE_UNKNOWN,
    NATURE_IMMUTABLE,
    NATURE_UNMODIFIABLE, /* A container that cannot change, though its elements may. */
    NATURE_THREAD_LOCAL,
    NATURE_LOCK,
    NATURE_ATOMIC,
    NATURE_CONCURRENT,
    NATURE_SYNCHRONIZED, /* Mutable, but each call is safe. */
    NATURE_LOGGER,
    NATURE_COLLECTION,
    NATURE_ARRAY,
    NATURE_FORMAT,
    NATURE_UNSAFE, /* Mutable, and not meant for several threads. */
    /* These two describe only a method's result. It is a view of the call's first operand. */
    NATURE_READ_ONLY_VIEW,
    NATURE_VIEW,
};

static inline bool jvm_nature_is_for_threads(enum jvm_nature nature)
{
    return nature >= NATURE_THREAD_LOCAL && nature <= NATURE_CONCURRENT;
}

/* Returns NATURE_UNKNOWN for a class that tare does not know. */
enum jvm_nature jvm_nature_of_class(const char *name);
/* Returns the nature of a method's result or of a static field's value, where tare knows more than
 * the type says. Otherwise returns NATURE_UNKNOWN. */
enum jvm_nature jvm_nature_of_member(const struct class_constant *member);
/* Returns the index of the operand whose object a call to `method` changes, or -1 if none is known
 * to change. The index counts stack slots from 0, starting with `this` if there is one. */
int jvm_changed_operand(const struct class_constant *method, bool is_static);
