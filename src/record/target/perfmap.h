/* perfmap: reads the names that a JIT compiler has given its code, from lines of "START SIZE
 * name". */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <time.h>

struct perfmap_entry {
    uint64_t addr, size_bytes;
    const char *name;
};

struct perfmap;
/* Reads /tmp/perf-PID.map. If the file is missing, or older than not_before, the map is empty. */
struct perfmap *perfmap_read(pid_t pid, time_t not_before);
struct perfmap *perfmap_parse(const char *text);
void perfmap_free(struct perfmap *map); /* Accepts NULL. */
/* Returns the entry that covers `addr`, or NULL. Where entries overlap, the later one wins, since
 * compilers reuse their memory. */
const struct perfmap_entry *perfmap_at(const struct perfmap *map, uint64_t addr);
