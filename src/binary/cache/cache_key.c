#include "binary/cache/cache_key.h"

#include "binary/cache/cache_file.h"
#include "binary/cache/cache_names.h"
#include "binary/elf/elf_symbols.h"

#include <libdeflate.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <time.h>

/* A larger file is known by its inode and times, because reading it would take too long. */
enum { MAX_HASHED_FILE_BYTES = 8 << 20 };

void cache_key_add_number(GChecksum *key, uint64_t number)
{
    g_checksum_update(key, (const uint8_t *)&number, sizeof number);
}

void cache_key_add_bytes(GChecksum *key, const void *bytes, size_t size_bytes)
{
    cache_key_add_number(key, size_bytes);
    cache_key_add_number(key, bytes ? libdeflate_crc32(0, bytes, size_bytes) : 0);
}

/* Whether the file lies on the same file system as the cache, so that replacing that file system
 * would replace the cache too. An overlay does not count, since its layers are replaced singly. */
static bool is_on_caches_file_system(struct binary *binary)
{
    const char *folder = binary_cache_folder(binary);
    struct stat status;
    struct statfs system;
    return folder && stat(folder, &status) == 0 &&
           status.st_dev == binary_file_status(binary)->st_dev && statfs(folder, &system) == 0 &&
           system.f_type != OVERLAYFS_SUPER_MAGIC;
}

/* Nobody can set a file's ctime back, but some file systems keep only whole seconds. Among them are
 * images such as squashfs, whose builder may give every version of a file the same inode and times,
 * so there a build id is needed too, unless the cache is part of the image. The device is left out,
 * because machines that share a file number it differently. */
bool cache_key_add_identity(GChecksum *key, struct binary *binary)
{
    const struct stat *file = binary_file_status(binary);
    const char *build_id = binary_build_id(binary);
    if (file->st_ctim.tv_nsec == 0 &&
        (time(NULL) - file->st_ctime < 2 || (!build_id && !is_on_caches_file_system(binary))))
        return false;
    if (build_id)
        g_checksum_update(key, (const uint8_t *)build_id, -1);
    const uint64_t numbers[] = {
        file->st_ino,          file->st_size,        file->st_mtim.tv_sec,
        file->st_mtim.tv_nsec, file->st_ctim.tv_sec, file->st_ctim.tv_nsec
    };
    g_checksum_update(key, (const uint8_t *)numbers, sizeof numbers);
    return true;
}

static bool add_identity_if_large(GChecksum *key, struct binary *binary)
{
    return binary_file_status(binary)->st_size > MAX_HASHED_FILE_BYTES &&
           cache_key_add_identity(key, binary);
}

static void add_symbols(GChecksum *key, struct binary *binary)
{
    struct symbol_table table = symbol_table_full(binary);
    cache_key_add_bytes(key, table.entries, table.count * sizeof *table.entries);
    cache_key_add_bytes(key, table.strings, table.strings_bytes);
}

/* A build id is not enough: it may be absent, and it stays the same when the file is stripped or
 * edited. */
static void add_segments(GChecksum *key, struct binary *binary)
{
    size_t size_bytes = 0, count = 0;
    cache_key_add_number(key, binary_file_status(binary)->st_size);
    if (binary_build_id(binary))
        g_checksum_update(key, (const uint8_t *)binary_build_id(binary), -1);
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = binary_bytes_at(binary, segments[i].addr, &size_bytes);
        cache_key_add_bytes(key, bytes, size_bytes);
    }
}

void cache_key_add_binary(GChecksum *key, struct binary *binary)
{
    if (!add_identity_if_large(key, binary)) {
        add_segments(key, binary);
        add_symbols(key, binary);
    }
    struct binary *debug_file = binary_debug_file(binary);
    if (debug_file && !add_identity_if_large(key, debug_file))
        add_symbols(key, debug_file);
}

static void *hash_tare(G_GNUC_UNUSED void *unused)
{
    g_autoptr(Binary) tare = binary_open("/proc/self/exe", NULL);
    GChecksum *key = tare ? g_checksum_new(G_CHECKSUM_SHA1) : NULL;
    if (key)
        add_segments(key, tare);
    return key;
}

GChecksum *cache_key_new(void)
{
    static GOnce once = G_ONCE_INIT;
    const GChecksum *key = g_once(&once, hash_tare, NULL);
    return key ? g_checksum_copy(key) : NULL;
}

char *cache_key_path(GChecksum *key, const char *folder, const char *suffix)
{
    return cache_prepare_folder(folder)
               ? g_strconcat(folder, "/", g_checksum_get_string(key), suffix, NULL)
               : NULL;
}

char *cache_key_path_for(struct binary *binary, const char *suffix)
{
    const char *folder = binary_cache_folder(binary);
    g_autoptr(GChecksum) key = folder && binary_code_bytes(binary) >= CACHE_MIN_INDEXED_CODE_BYTES
                                   ? cache_key_new()
                                   : NULL;
    if (!key)
        return NULL;
    cache_key_add_binary(key, binary);
    return cache_key_path(key, folder, suffix);
}
