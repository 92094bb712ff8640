/* A store has one subfolder for each recording, named FOLDER.HOST.PID. The first two parts are
 * digests, of the folder that the profile is meant for and of the host and pid namespace. So
 * tares that run at once never share a file, also in a home that many hosts have mounted. */
#include "record/snapshot_store.h"

#include "profile/store.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGEST_DIGITS = 16, MAX_ABANDONED = 100 };
enum { HOUR_S = 3600, MAX_AGE_S = 30 * 24 * HOUR_S };

/* The subfolder of one recording. */
struct entry {
    char *path;
    const char *name; /* The last part of the path. */
    double changed_unix_s;
};

/* The cache in the home folder comes first, because on a cluster it outlives the node. The other
 * stores are for when the home is not writable, or the program works in it. They do not depend on
 * TMPDIR, which a batch system sets differently for the run and for the report. */
static char **list_stores(void)
{
    static const char *const shared_folders[] = { "/var/tmp", "/tmp", "/dev/shm" };
    char **stores = g_new0(char *, G_N_ELEMENTS(shared_folders) + 2);
    stores[0] = g_build_filename(g_get_user_cache_dir(), "tare", "snapshots", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shared_folders); i++)
        stores[i + 1] = g_strdup_printf("%s/tare-snapshots-%u", shared_folders[i], geteuid());
    return stores;
}

/* Another user may have taken the name, in a folder that all can write to. */
static bool is_private_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* The nearest folder above path that exists, with its symbolic links resolved. */
static char *existing_ancestor(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    char *resolved = realpath(parent, NULL);
    return resolved || g_str_equal(parent, path) ? resolved : existing_ancestor(parent);
}

bool snapshot_store_would_be_seen(const char *path)
{
    g_autofree char *working = realpath(".", NULL), *folder = existing_ancestor(path);
    if (!working || !folder || !g_str_has_prefix(folder, working))
        return false;
    /* Everything is below the root, where services start, so only the root itself counts. */
    return folder[strlen(working)] == '\0' || folder[strlen(working)] == '/';
}

/* Under sudo, HOME may be that of a user who could not remove what root puts there. */
static bool may_create_in_parent(const char *store)
{
    g_autofree char *parent = existing_ancestor(store);
    struct stat status;
    return parent && stat(parent, &status) == 0 &&
           (status.st_uid == geteuid() || status.st_mode & S_ISVTX);
}

static bool claim_store(const char *store)
{
    return may_create_in_parent(store) && g_mkdir_with_parents(store, S_IRWXU) == 0 &&
           is_private_folder(store);
}

static char *digest_of(const char *text)
{
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[DIGEST_DIGITS] = '\0';
    return digest;
}

static char *digest_of_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *resolved = realpath(folder, NULL);
    g_autofree char *absolute = g_canonicalize_filename(resolved ? resolved : folder, NULL);
    return digest_of(absolute);
}

/* Containers may share a host name, and still use the same pids. */
static char *digest_of_host(void)
{
    g_autofree char *pid_namespace = g_file_read_link("/proc/self/ns/pid", NULL);
    g_autofree char *host = g_strconcat(g_get_host_name(), " ", pid_namespace, NULL);
    return digest_of(host);
}

static char *own_entry_name(const char *path)
{
    g_autofree char *folder = digest_of_folder(path), *host = digest_of_host();
    return g_strdup_printf("%s.%s.%d", folder, host, getpid());
}

static void entry_clear(void *entry)
{
    g_free(((struct entry *)entry)->path);
}

static int newest_first(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    return (left->changed_unix_s < right->changed_unix_s) -
           (left->changed_unix_s > right->changed_unix_s);
}

/* Returns the entries of all stores whose names start with prefix, newest first. */
static GArray *list_entries(const char *prefix)
{
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(entries, entry_clear);
    g_auto(GStrv) stores = list_stores();
    for (char **store = stores; *store; store++) {
        g_autoptr(GDir) dir = is_private_folder(*store) ? g_dir_open(*store, 0, NULL) : NULL;
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            g_autofree char *path = g_build_filename(*store, name, NULL);
            struct stat status;
            if (!g_str_has_prefix(name, prefix) || lstat(path, &status) != 0 ||
                !S_ISDIR(status.st_mode))
                continue;
            struct entry entry = { .name = strrchr(path, '/') + 1,
                                   .changed_unix_s = (double)status.st_mtim.tv_sec +
                                                     (double)status.st_mtim.tv_nsec / 1e9 };
            entry.path = g_steal_pointer(&path);
            g_array_append_val(entries, entry);
        }
    }
    g_array_sort(entries, newest_first);
    return entries;
}

static double age_s(const struct entry *entry)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC - entry->changed_unix_s;
}

/* Returns whether the tare that made the entry has gone. If it ran on another host, the only sign
 * is that the entry is no longer renewed. */
static bool is_abandoned(const struct entry *entry)
{
    g_autofree char *host = digest_of_host();
    g_auto(GStrv) parts = g_strsplit(entry->name, ".", -1);
    guint64 pid = 0;
    if (g_strv_length(parts) != 3 ||
        !g_ascii_string_to_unsigned(parts[2], 10, 1, INT32_MAX, &pid, NULL))
        return false;
    return age_s(entry) > HOUR_S ||
           (g_str_equal(parts[1], host) && kill((pid_t)pid, 0) != 0 && errno == ESRCH);
}

/* Removes the files whose names start with prefix, which covers one that was being written when
 * tare was killed; and then the folder, if that leaves it empty. */
static void remove_files(const char *folder, const char *prefix)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, prefix))
            unlink(path);
    }
    rmdir(folder);
}

static void remove_oldest(const char *store)
{
    g_autoptr(GArray) entries = list_entries("");
    int abandoned = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (g_str_has_prefix(entry->path, store) && is_abandoned(entry) &&
            (++abandoned > MAX_ABANDONED || age_s(entry) > MAX_AGE_S))
            remove_files(entry->path, "");
    }
}

char *snapshot_store_choose(void)
{
    g_auto(GStrv) stores = list_stores();
    for (char **store = stores; *store; store++) {
        g_autofree char *entry = g_build_filename(*store, "entry", NULL);
        g_autofree char *nearest = existing_ancestor(entry);
        if (!snapshot_store_would_be_seen(entry) && may_create_in_parent(*store) &&
            access(nearest, W_OK) == 0 && (access(*store, F_OK) != 0 || is_private_folder(*store)))
            return g_strdup(*store);
    }
    return NULL;
}

bool snapshot_store_save(const char *path, const struct profile *profile)
{
    g_autofree char *entry_name = own_entry_name(path), *name = g_path_get_basename(path);
    g_auto(GStrv) stores = list_stores();
    for (char **store = stores; *store; store++) {
        g_autofree char *entry = g_build_filename(*store, entry_name, NULL);
        g_autofree char *file = g_build_filename(entry, name, NULL);
        if (snapshot_store_would_be_seen(entry) || !claim_store(*store))
            continue;
        if (mkdir(entry, S_IRWXU) == 0)
            remove_oldest(*store);
        if (store_save(profile, file, NULL))
            return true;
        rmdir(entry);
    }
    return false;
}

void snapshot_store_remove(const char *path, double since_unix_s)
{
    g_autofree char *folder = digest_of_folder(path), *own = own_entry_name(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GArray) entries = list_entries(folder);
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (g_str_equal(entry->name, own) ||
            (entry->changed_unix_s < since_unix_s && is_abandoned(entry)))
            remove_files(entry->path, name);
    }
}

char **snapshot_store_find(const char *path)
{
    g_autofree char *folder = digest_of_folder(path), *pattern = g_path_get_basename(path);
    g_autoptr(GArray) entries = list_entries(folder);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        g_autoptr(GDir) dir = g_dir_open(entry->path, 0, NULL);
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            g_autofree char *file = g_build_filename(entry->path, name, NULL);
            if (g_str_has_suffix(name, SNAPSHOT_SUFFIX) && g_pattern_match_simple(pattern, name))
                g_strv_builder_add(found, file);
        }
    }
    return g_strv_builder_end(found);
}
