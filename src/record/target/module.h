/* module: a file of code that some process has loaded, as it was then. The catalogue holds each
 * once, for the whole recording. */
#pragma once

#include "patch/intercept.h"
#include "record/instrument/planner.h"
#include "unwind/unwind.h"

#include <sys/stat.h>

/* One site of a probe that the user has asked for. Its strings are interned. */
struct wanted_probe {
    const char *name;
    uint64_t semaphore_addr;
    bool calls_hooks, was_on;
    const char *failure; /* Why it was not on, in some process. */
};

struct image {
    uint32_t id; /* Its place in the catalogue, from 1. */
    char *path;
    int fd; /* -1 for generated code. */
    struct stat file;
    struct binary *binary; /* NULL for generated code. */
    uint64_t start, end;   /* Of its segments. */
    bool is_program, is_runtime;
    pid_t generated_by; /* For generated code, the pid that names its perf map. */

    /* Plans are made outside the recording's lock, under this one. */
    GMutex planning;
    struct planning *counting_job;
    struct intercepts *intercepts;
    struct detours *detours;
    GArray *probes; /* Of wanted_probe. */

    struct plan *hooks, *counting;
    const char *planning_failure; /* Interned. */
    bool is_armed, is_counted;
    const char *not_counted; /* Why some or all of its calls went uncounted; interned. */
    struct unwind_rules *rules;
};

struct catalogue {
    GPtrArray *images; /* The first is NULL. */
    GHashTable *by_file;
    size_t copied_bytes;
    struct image *vdso;
    const char *too_large; /* The name of a file that did not fit in memory, until it is noted. */
};

enum { IMAGE_ID_BITS = 17 };

void catalogue_init(struct catalogue *catalogue);
void catalogue_clear(struct catalogue *catalogue);
/* Takes over fd. These return NULL if the file is of no use, or the catalogue is full. */
struct image *catalogue_add(struct catalogue *catalogue, int fd);
struct image *catalogue_vdso(struct catalogue *catalogue);
struct image *catalogue_add_generated(struct catalogue *catalogue, pid_t pid);

const char *image_name(const struct image *image);    /* Without its folder. */
bool image_is_gpu_library(const struct image *image); /* Wherever it is installed. */
bool image_is_of_system(const struct image *image);
struct unwind_rules *image_rules(struct image *image);
/* Whether the file is still what was loaded. These two need no lock. */
bool image_is_intact(const struct image *image);
struct binary *image_open(const struct image *image); /* For another thread; NULL on failure. */
const char *image_why_unopened(const struct image *image); /* The cause of that failure. */
