/* perfmap: the names that a JIT compiler has given its code, in lines of "START SIZE name". */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <time.h>

struct perfmap_entry {
    uint64_t addr, size_bytes;
    const char *name;
};

struct perfmap;
/* Reads /tmp/perf-PID.map. One that is missing, or was left by an older process, has no entries. */
struct perfmap *perfmap_read(pid_t pid, time_t not_before);
struct perfmap *perfmap_parse(const char *text);
void perfmap_free(struct perfmap *map); /* Accepts NULL. */
/* Where entries overlap the later one holds, since compilers reuse their memory. NULL if none. */
const struct perfmap_entry *perfmap_at(const struct perfmap *map, uint64_t addr);
