#include "record/target/module.h"

#include "base/headroom.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* People overwrite their own libraries in place, even during a run, so those are copied. */
enum { MAX_COPY_BYTES = 32 << 20, MAX_COPIES_BYTES = 512 << 20 };

static void image_free(void *data)
{
    struct image *image = data;
    if (!image)
        return;
    unwind_rules_free(image->rules);
    plan_free(image->hooks);
    plan_free(image->counting);
    planner_release(image->counting_job);
    intercepts_free(image->intercepts);
    detours_free(image->detours);
    g_clear_pointer(&image->probes, g_array_unref);
    binary_free(image->binary);
    if (image->fd >= 0)
        close(image->fd);
    g_mutex_clear(&image->planning);
    g_free(image->path);
    g_free(image);
}

void catalogue_init(struct catalogue *catalogue)
{
    *catalogue = (struct catalogue){
        .images = g_ptr_array_new_with_free_func(image_free),
        .by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_ptr_array_add(catalogue->images, NULL);
}

void catalogue_clear(struct catalogue *catalogue)
{
    g_hash_table_unref(catalogue->by_file);
    g_ptr_array_unref(catalogue->images);
}

static bool is_system_path(const char *path)
{
    static const char *const folders[] = { "/bin/",     "/sbin/",      "/lib/",
                                           "/lib64/",   "/usr/bin/",   "/usr/sbin/",
                                           "/usr/lib/", "/usr/lib64/", "/usr/libexec/" };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]))
            return true;
    return false;
}

static struct image *add(struct catalogue *catalogue, const char *path, int fd)
{
    struct image *image = g_new0(struct image, 1);
    image->id = catalogue->images->len;
    image->path = g_strdup(path);
    image->fd = fd;
    /* By name, since a thread may be sampled before the runtime has introduced itself. */
    image->is_runtime = g_str_has_suffix(path, "/libtare-runtime.so") ||
                        g_str_has_suffix(path, "/" TARE_COLLECTOR_NAME);
    g_mutex_init(&image->planning);
    g_autoptr(GError) err = NULL;
    if (fd >= 0 && fstat(fd, &image->file) == 0)
        image->binary = binary_open_fd(fd, path, &err);
    if (g_error_matches(err, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
        catalogue->too_large = g_intern_string(image_name(image));
    if (image->id >> IMAGE_ID_BITS || (fd >= 0 && !image->binary)) {
        image_free(image);
        return NULL;
    }
    if (image->binary) {
        size_t count = 0;
        const struct binary_segment *segments = binary_segments(image->binary, &count);
        image->start = segments[0].addr;
        image->end = segments[count - 1].addr + segments[count - 1].size_bytes;
    }
    g_ptr_array_add(catalogue->images, image);
    return image;
}

static int replace_by_copy(struct catalogue *catalogue, int fd, size_t size_bytes)
{
    if (size_bytes > MAX_COPY_BYTES || catalogue->copied_bytes + size_bytes > MAX_COPIES_BYTES)
        return fd;
    int copy = memfd_create("tare-image", MFD_CLOEXEC);
    if (copy < 0)
        return fd;
    bool is_whole = sendfile(copy, fd, &(off_t){ 0 }, size_bytes) == (ssize_t)size_bytes;
    catalogue->copied_bytes += is_whole ? size_bytes : 0;
    close(is_whole ? fd : copy);
    return is_whole ? copy : fd;
}

static char *path_of(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    char *path = g_file_read_link(link, NULL);
    if (path && g_str_has_suffix(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = '\0';
    return path ? path : g_strdup("[unknown]");
}

struct image *catalogue_add(struct catalogue *catalogue, int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        close(fd);
        return NULL;
    }
    char *key = g_strdup_printf("%lx %lx %lx %lx.%lx", file.st_dev, file.st_ino, file.st_size,
                                file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    void *image = NULL;
    if (g_hash_table_lookup_extended(catalogue->by_file, key, NULL, &image)) {
        close(fd);
    } else {
        g_autofree char *path = path_of(fd);
        if (!is_system_path(path))
            fd = replace_by_copy(catalogue, fd, (size_t)file.st_size);
        image = add(catalogue, path, fd);
    }
    g_hash_table_insert(catalogue->by_file, key, image);
    return image;
}

/* Every 64-bit process has the same one as ours. */
struct image *catalogue_vdso(struct catalogue *catalogue)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (catalogue->vdso || !header)
        return catalogue->vdso;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    int fd = memfd_create("tare-vdso", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, header, size) == (ssize_t)size)
        catalogue->vdso = add(catalogue, "[vdso]", fd);
    else if (fd >= 0)
        close(fd);
    return catalogue->vdso;
}

struct image *catalogue_add_generated(struct catalogue *catalogue, pid_t pid)
{
    struct image *image = add(catalogue, "[generated code]", -1);
    if (image)
        image->generated_by = pid;
    return image;
}

const char *image_name(const struct image *image)
{
    const char *slash = strrchr(image->path, '/');
    return slash ? slash + 1 : image->path;
}

bool image_is_gpu_library(const struct image *image)
{
    static const char *const starts[] = { "libcuda.",    "libcudart", "libcupti",   "libcublas",
                                          "libcudnn",    "libcufft",  "libcurand",  "libcusolver",
                                          "libcusparse", "libnccl",   "libnvidia-", "libnvrtc",
                                          "libnvJit",    "libnvperf", "libOpenCL.", "libpocl" };
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(image_name(image), starts[i]))
            return true;
    return false;
}

bool image_is_of_system(const struct image *image)
{
    return is_system_path(image->path) || image_is_gpu_library(image) ||
           strcmp(image->path, "[vdso]") == 0;
}

struct unwind_rules *image_rules(struct image *image)
{
    if (!image->rules && image->binary)
        image->rules = unwind_rules_new(image->binary);
    return image->rules;
}

bool image_is_intact(const struct image *image)
{
    struct stat now;
    return fstat(image->fd, &now) == 0 && now.st_size == image->file.st_size &&
           now.st_mtim.tv_sec == image->file.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == image->file.st_mtim.tv_nsec;
}

const char *image_why_unopened(const struct image *image)
{
    return image_is_intact(image) ? HEADROOM_LACKING " to read it" : "its file has changed";
}

struct binary *image_open(const struct image *image)
{
    return image_is_intact(image) ? binary_open_fd(image->fd, image->path, NULL) : NULL;
}
