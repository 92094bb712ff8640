#include "base/headroom.h"

#include <glib.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>

enum { RESERVE_BYTES = 24 << 20 }; /* This is left for the work that is not optional. */

static GMutex lock;
static GCond released;
static size_t claimed_bytes;

/* Returns the number that follows `key` in the file at `path`, times `unit_bytes`. Returns
 * INT64_MAX if there is none. */
static int64_t read_bytes(const char *path, const char *key, int64_t unit_bytes)
{
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, key) : NULL;
    if (!at)
        return INT64_MAX;
    char *end = NULL;
    int64_t number = g_ascii_strtoll(at + strlen(key), &end, 10);
    return end > at + strlen(key) ? number * unit_bytes : INT64_MAX;
}

static int64_t left_of(int64_t limit_bytes, const char *usage_key)
{
    int64_t used_bytes =
        limit_bytes == INT64_MAX ? INT64_MAX : read_bytes("/proc/self/status", usage_key, 1024);
    return used_bytes == INT64_MAX ? limit_bytes : limit_bytes - used_bytes;
}

static int64_t resource_limit_bytes(int resource)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    getrlimit(resource, &limit);
    return (int64_t)MIN(limit.rlim_cur, INT64_MAX);
}

/* Returns the lowest memory limit of tare's cgroup and its ancestors. */
static int64_t cgroup_limit_bytes(void)
{
    static const struct {
        const char *marker, *root, *file;
    } versions[] = {
        { "0::", "/sys/fs/cgroup", "memory.max" },
        { ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes" },
    };
    g_autofree char *groups = NULL;
    g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL);
    int64_t lowest = INT64_MAX;
    for (size_t i = 0; groups && i < G_N_ELEMENTS(versions); i++) {
        const char *at = strstr(groups, versions[i].marker);
        at = at ? at + strlen(versions[i].marker) : "";
        g_autofree char *group = g_strdup_printf("%.*s/", (int)strcspn(at, "\n"), at);
        for (char *slash; (slash = strrchr(group, '/'));) {
            *slash = '\0';
            g_autofree char *path =
                g_build_filename(versions[i].root, group, versions[i].file, NULL);
            int64_t limit = read_bytes(path, "", 1);
            lowest = MIN(lowest, limit);
        }
    }
    return lowest;
}

static int64_t available_bytes(void)
{
    const int64_t bounds[] = {
        left_of(resource_limit_bytes(RLIMIT_AS), "VmSize:"),
        left_of(resource_limit_bytes(RLIMIT_DATA), "VmData:"),
        left_of(cgroup_limit_bytes(), "RssAnon:"),
        read_bytes("/proc/meminfo", "MemAvailable:", 1024),
    };
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        least = MIN(least, bounds[i]);
    return least - RESERVE_BYTES;
}

bool headroom_has(size_t size_bytes)
{
    return size_bytes <= INT64_MAX && available_bytes() >= (int64_t)size_bytes;
}

bool headroom_claim(size_t size_bytes)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    /* The profiled program may be waiting for this work, so a small claim never waits for other
     * claims. If those do use all their memory, the reserve still covers the small one. */
    bool is_small = size_bytes <= RESERVE_BYTES;
    while (!headroom_has(size_bytes + (is_small ? 0 : claimed_bytes))) {
        if (is_small || claimed_bytes == 0)
            return false;
        g_cond_wait(&released, &lock);
    }
    claimed_bytes += size_bytes;
    return true;
}

void headroom_release(size_t size_bytes)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    claimed_bytes -= size_bytes;
    g_cond_broadcast(&released);
}

/* By default each thread reserves 64 MB for an arena of malloc's, and 8 MB for its stack. */
void headroom_save_address_space(void)
{
    enum { STACK_BYTES = 2 << 20 };
    if (resource_limit_bytes(RLIMIT_AS) == INT64_MAX &&
        resource_limit_bytes(RLIMIT_DATA) == INT64_MAX)
        return;
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}
