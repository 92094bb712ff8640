#include "patch/cache.h"

#include "binary/elf/elf_symbols.h"
#include "patch/plan_builder.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".plan"

/* A cache file is this header followed by the plan's arrays. It needs no version number, because
 * the file's name is a hash that includes the build of tare. */
struct header {
    uint32_t lengths[PLAN_PARTS];
    uint32_t crc;
};

static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Creates `path` and its parents, but never inside another user's folder. Otherwise root would
 * leave its files in the user's home when sudo has preserved HOME. */
static void make_folder(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat status;
    if (access(parent, F_OK) != 0 && strcmp(parent, path) != 0)
        make_folder(parent);
    if (stat(parent, &status) == 0 && (status.st_uid == geteuid() || status.st_mode & S_ISVTX))
        mkdir(path, S_IRWXU);
}

static bool ensure_private_folder(const char *path)
{
    struct stat status;
    make_folder(path);
    return stat(path, &status) == 0 && is_private(&status);
}

static void add_number(GChecksum *key, uint64_t number)
{
    g_checksum_update(key, (const uint8_t *)&number, sizeof number);
}

static void add_bytes(GChecksum *key, const void *bytes, size_t size_bytes)
{
    add_number(key, size_bytes);
    add_number(key, bytes ? libdeflate_crc32(0, bytes, size_bytes) : 0);
}

static void add_symbols(GChecksum *key, struct binary *binary)
{
    struct symbol_table table = binary ? symbol_table_full(binary) : (struct symbol_table){ 0 };
    add_bytes(key, table.entries, table.count * sizeof *table.entries);
    add_bytes(key, table.strings, table.strings_bytes);
}

/* Adds the loaded contents of `binary` to the key. A build id is not enough: it may be absent, and
 * it stays the same when the file is stripped or edited. */
static void add_file(GChecksum *key, struct binary *binary)
{
    size_t size_bytes = 0, count = 0;
    elf_rawfile(binary_elf(binary), &size_bytes);
    add_number(key, size_bytes);
    if (binary_build_id(binary))
        g_checksum_update(key, (const uint8_t *)binary_build_id(binary), -1);
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = binary_bytes_at(binary, segments[i].addr, &size_bytes);
        add_bytes(key, bytes, size_bytes);
    }
}

size_t cache_code_bytes(struct binary *binary)
{
    size_t code_bytes = 0, count = 0;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (size_t i = 0; i < count; i++)
        code_bytes += binary_code_size_at(binary, segments[i].addr);
    return code_bytes;
}

static bool is_eligible(struct binary *binary, const struct counting_options *options)
{
    return options->cache_dir && !options->is_timed &&
           cache_code_bytes(binary) >= CACHE_MIN_CODE_BYTES;
}

bool cache_will_keep(struct binary *binary, const struct counting_options *options)
{
    return is_eligible(binary, options) && ensure_private_folder(options->cache_dir) &&
           access(options->cache_dir, W_OK) == 0;
}

char *cache_path(struct binary *binary, const struct counting_options *options)
{
    if (!is_eligible(binary, options))
        return NULL;
    g_autoptr(Binary) tare = binary_open("/proc/self/exe", NULL);
    if (!tare || !ensure_private_folder(options->cache_dir))
        return NULL;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA1);
    add_file(key, tare);
    add_file(key, binary);
    add_symbols(key, binary);
    add_symbols(key, binary_debug_file(binary));
    add_number(key, options->arcs);
    for (size_t i = 0; i < options->hooked_count; i++)
        add_number(key, options->hooked[i]);
    if (options->kept)
        add_bytes(key, options->kept->data, options->kept->len * sizeof(struct kept_code));
    return g_strconcat(options->cache_dir, "/", g_checksum_get_string(key), SUFFIX, NULL);
}

static size_t bytes_of(GArray *part, size_t length)
{
    return length * g_array_get_element_size(part);
}

static struct header header_of(const struct plan *plan)
{
    struct header header = { 0 };
    for (int i = 0; i < PLAN_PARTS; i++) {
        GArray *part = plan->parts[i];
        header.lengths[i] = part->len;
        if (part->len)
            header.crc = libdeflate_crc32(header.crc, part->data, bytes_of(part, part->len));
    }
    header.crc = libdeflate_crc32(header.crc, header.lengths, sizeof header.lengths);
    return header;
}

static size_t file_bytes_of(const struct plan *plan, const struct header *header)
{
    size_t size_bytes = sizeof *header;
    for (int i = 0; i < PLAN_PARTS; i++)
        size_bytes += bytes_of(plan->parts[i], header->lengths[i]);
    return size_bytes;
}

static struct plan *read_plan(int fd)
{
    g_autoptr(Plan) plan = plan_builder_new();
    struct stat status;
    struct header header;
    if (fstat(fd, &status) != 0 || !is_private(&status) || status.st_size > CACHE_MAX_BYTES ||
        read(fd, &header, sizeof header) != sizeof header ||
        file_bytes_of(plan, &header) != (size_t)status.st_size)
        return NULL;
    for (int i = 0; i < PLAN_PARTS; i++) {
        GArray *part = g_array_set_size(plan->parts[i], header.lengths[i]);
        size_t size_bytes = bytes_of(part, part->len);
        if (size_bytes && read(fd, part->data, size_bytes) != (ssize_t)size_bytes)
            return NULL;
    }
    return header_of(plan).crc == header.crc && plan_builder_is_sound(plan) ? g_steal_pointer(&plan)
                                                                            : NULL;
}

struct plan *cache_load(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct plan *plan = read_plan(fd);
    if (plan)
        futimens(fd, NULL); /* The modification time records the last use. */
    close(fd);
    return plan;
}

struct cache_file {
    time_t used_unix_s;
    size_t size_bytes;
    const char *path;
};

static int newest_first(const void *a, const void *b)
{
    const struct cache_file *left = a, *right = b;
    return (left->used_unix_s < right->used_unix_s) - (left->used_unix_s > right->used_unix_s);
}

/* Deletes the least recently used plans until `needed_bytes` fit. Temporary files that a killed run
 * left behind also have SUFFIX in their names, so they go too. */
static void make_room(const char *folder, size_t needed_bytes)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct cache_file));
    for (const char *name = NULL; dir && (name = g_dir_read_name(dir));) {
        char *path = g_build_filename(folder, name, NULL);
        g_ptr_array_add(paths, path);
        struct stat status;
        if (strstr(name, SUFFIX) && lstat(path, &status) == 0)
            g_array_append_vals(files,
                                &(struct cache_file){ status.st_mtime, status.st_size, path }, 1);
    }
    g_array_sort(files, newest_first);
    for (size_t i = 0; i < files->len; i++) {
        const struct cache_file *file = &g_array_index(files, struct cache_file, i);
        needed_bytes += file->size_bytes;
        if (needed_bytes > CACHE_MAX_BYTES)
            unlink(file->path);
    }
}

void cache_store(const char *path, const struct plan *plan)
{
    struct header header = header_of(plan);
    size_t size_bytes = file_bytes_of(plan, &header);
    struct rlimit limit; /* Writing past the file size limit would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size_bytes > MIN(limit.rlim_cur, CACHE_MAX_BYTES))
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    make_room(folder, size_bytes);

    g_autoptr(GString) bytes = g_string_sized_new(size_bytes);
    g_string_append_len(bytes, (const char *)&header, sizeof header);
    for (int i = 0; i < PLAN_PARTS; i++) {
        GArray *part = plan->parts[i];
        g_string_append_len(bytes, part->data, bytes_of(part, part->len));
    }
    /* We skip fsync, which the program would have to wait for. The checksum catches a torn file. */
    g_file_set_contents_full(path, bytes->str, bytes->len,
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             S_IRUSR | S_IWUSR, NULL);
}
