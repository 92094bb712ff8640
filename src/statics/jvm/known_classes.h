/* jvm_library: what tare knows of the JDK's classes, and of a few other common ones. Names are in
 * the form of class files. */
#pragma once

#include "statics/jvm/class_file.h"

/* From IMMUTABLE to UNSAFE, in the order that they deserve a look. */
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
    NATURE_UNSAFE, /* Mutable, and not for several threads. */
    /* Only of what a method returns: */
    NATURE_READ_ONLY_VIEW, /* Of its first operand. */
    NATURE_VIEW,
};

static inline bool jvm_library_is_for_threads(enum jvm_nature nature)
{
    return nature >= NATURE_THREAD_LOCAL && nature <= NATURE_CONCURRENT;
}

enum jvm_nature jvm_library_class(const char *name);
/* Of what a method returns or a static field holds, where that says more than its type. */
enum jvm_nature jvm_library_member(const struct class_constant *member);
/* Which slot of a call's operands, from 0, it is known to change the object of; or -1. */
int jvm_library_changed_operand(const struct class_constant *method, bool is_static);
