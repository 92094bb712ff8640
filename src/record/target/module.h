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

struct module_file {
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
    bool has_probes_enabled, is_counted;
    const char *not_counted; /* Why some or all of its calls went uncounted; interned. */
    struct unwind_rules *rules;
};

struct module_table {
    GPtrArray *modules; /* The first is NULL. */
    GHashTable *by_file;
    size_t copied_bytes;
    struct module_file *vdso;
    const char *too_large; /* The name of a file that did not fit in memory, until it is noted. */
};

enum { MODULE_ID_BITS = 17 };

void module_table_init(struct module_table *module_table);
void module_table_clear(struct module_table *module_table);
/* Takes over fd. These return NULL if the file is of no use, or the catalogue is full. */
struct module_file *module_table_add(struct module_table *module_table, int fd);
struct module_file *module_table_vdso(struct module_table *module_table);
struct module_file *module_table_add_generated(struct module_table *module_table, pid_t pid);

const char *module_name(const struct module_file *module);    /* Without its folder. */
bool module_is_gpu_library(const struct module_file *module); /* Wherever it is installed. */
bool module_is_of_system(const struct module_file *module);
struct unwind_rules *module_rules(struct module_file *module);
/* Whether the file is still what was loaded. These two need no lock. */
bool module_is_intact(const struct module_file *module);
struct binary *
module_open(const struct module_file *module); /* For another thread; NULL on failure. */
const char *module_why_unopened(const struct module_file *module); /* The cause of that failure. */
