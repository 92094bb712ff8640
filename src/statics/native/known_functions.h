/* known_functions: what tare knows, by name, about functions whose code it does not read. They are
 * mostly those of the C and C++ libraries and of OpenMP's runtimes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a call means for the caller's protection, or for its control flow. */
enum call_effect {
    EFFECT_NONE,
    EFFECT_ACQUIRE, /* It returns holding a lock. */
    EFFECT_SHARE,   /* It returns holding a read lock, which protects no write. */
    EFFECT_RELEASE,
    EFFECT_BEGIN_ONCE, /* If it returns non-zero, the code that follows runs only once. */
    EFFECT_END_ONCE,
    EFFECT_CALL_ONCE, /* It is given a function to run once. */
    EFFECT_FIND_TLS,
    EFFECT_NO_RETURN,
    /* The rest are OpenMP's. openmp.c relies on their order. */
    EFFECT_OMP_THREAD_NUMBER,
    EFFECT_OMP_MASTER,      /* It returns 1 to thread 0, and 0 to the others. */
    EFFECT_OMP_MASKED,      /* It returns 1 to the thread whose number is its third argument. */
    EFFECT_OMP_SINGLE,      /* It returns 1 to one thread, and 0 to the others. */
    EFFECT_OMP_SINGLE_COPY, /* It returns NULL to one thread only. */
    EFFECT_OMP_REDUCE,      /* If it returns other than 0, the thread may update the result. */
    EFFECT_OMP_BARRIER,
    EFFECT_OMP_FORK, /* It is given the body of a parallel region. */
};

/* A known function is assumed not to keep any address that it is given. */
struct known_function {
    const char *names;  /* Separated by spaces. NULL for a family of names. */
    uint8_t written;    /* A bit for each argument that it writes through. */
    bool returns_first; /* Its result is its first argument, or points into it. */
    enum call_effect effect;
    bool may_fail;      /* It may return without the lock, as trylock does. */
    uint8_t lock_bytes; /* The size of the lock in its first argument, or 0. */
    /* For the user: the hidden state that it keeps between calls, and what to use instead. NULL if
     * it has none. */
    const char *state;
};

/* Looks a function up by its linked name. Returns NULL if tare does not know it. */
const struct known_function *known_function_find(const char *symbol);
/* Returns the name that a programmer writes for `symbol`, such as "strcpy" for "__strcpy_chk". The
 * caller frees it. */
char *known_function_name(const char *symbol);
