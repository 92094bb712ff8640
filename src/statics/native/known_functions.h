/* library: what the functions of the C and C++ libraries do with their arguments and with locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum duty {
    DUTY_NONE,
    DUTY_ACQUIRE, /* It returns holding a lock. */
    DUTY_SHARE,   /* Or a read lock, which protects no write. */
    DUTY_RELEASE,
    DUTY_BEGIN_ONCE, /* If it returns other than 0, what follows runs once. */
    DUTY_END_ONCE,
    DUTY_CALL_ONCE, /* It is given a function to run once. */
    DUTY_FIND_TLS,
    DUTY_NO_RETURN,
    /* OpenMP's. openmp.c relies on their order. */
    DUTY_OMP_THREAD_NUMBER,
    DUTY_OMP_MASTER,      /* It returns 1 to thread 0, and 0 to the others. */
    DUTY_OMP_MASKED,      /* It returns 1 to the thread whose number is its third argument. */
    DUTY_OMP_SINGLE,      /* It returns 1 to one thread, and 0 to the others. */
    DUTY_OMP_SINGLE_COPY, /* It returns NULL to one thread only. */
    DUTY_OMP_REDUCE,      /* If it returns other than 0, the thread may update the result. */
    DUTY_OMP_BARRIER,
    DUTY_OMP_FORK, /* It is given the body of a parallel region. */
};

/* It keeps no address that it is given. */
struct library_function {
    const char *names;  /* Between spaces. */
    uint8_t written;    /* A bit for each argument that it writes through. */
    bool returns_first; /* Its result is its first argument, or points into it. */
    enum duty duty;
    bool may_fail;      /* To take its lock. */
    uint8_t lock_bytes; /* If its first argument is a lock, the size of that. */
    const char *state;  /* What it keeps from call to call, and what to use instead. */
};

/* By its symbol. NULL if tare does not know it. */
const struct library_function *library_find(const char *symbol);
/* The function that the source names where the symbol is called. The caller frees it. */
char *library_plain_name(const char *symbol);
