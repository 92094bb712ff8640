#include "record/instrument/images.h"

#include "binary/cache/cache_file.h"
#include "patch/image.h"
#include "record/clock.h"
#include "record/instrument/tracers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const int64_t check_period_ns = 250 * NS_PER_MS;

/* The libraries of a process lie side by side, and take less than this in all. So the addresses
 * this far below each are free, and their areas do not overlap. */
enum { AREA_DISTANCE_BYTES = 1 << 30 };
/* The area of a program at a fixed address ends here, as far from its heap as possible. It leaves
 * room for smaller areas below the shadow memory of AddressSanitizer. */
enum { FIXED_AREA_END = 0x7f000000 };

/* Whether the range is mapped from the file that tare has read. That file may have replaced the
 * module's own since the loader opened it. */
static bool is_mapped_from(const char *maps, const struct code_range *range, ino_t inode)
{
    for (const char *line = maps; line && *line; line = strchrnul(line, '\n'), line += !!*line) {
        char *rest = NULL;
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16), found = 0;
        if (range->start < start || range->start >= end)
            continue;
        // NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit.
        return sscanf(rest, " %*s %*s %*s %" SCNu64, &found) == 1 && found == inode &&
               range->start + range->size_bytes <= end;
    }
    return false;
}

static bool has_patch_in(const struct region *mapping, const GArray *regions, uint64_t start,
                         uint64_t end)
{
    for (guint i = 0; i < regions->len; i++) {
        const struct region *area = &g_array_index(regions, struct region, i);
        if (area->plan && area->dynamic_addr == mapping->dynamic_addr &&
            plan_changes(area->plan, start - mapping->bias, end - mapping->bias))
            return true;
    }
    return false;
}

/* Whether only tare has written to the range. An image would lack any other change, such as the
 * breakpoint of a uprobe. A page that has been written to is no longer a page of the file. */
static bool is_unchanged(int pagemap, const struct code_range *range, const struct region *mapping,
                         const GArray *regions)
{
    enum { IS_OF_FILE = 1, IS_SWAPPED = 2, IS_PRESENT = 4, FLAGS_SHIFT = 61 }; /* See proc(5). */
    uint64_t page_bytes = (uint64_t)getpagesize(), count = range->size_bytes / page_bytes;
    g_autofree uint64_t *entries = g_new(uint64_t, count);
    if (pread(pagemap, entries, count * sizeof *entries,
              (off_t)(range->start / page_bytes * sizeof *entries)) !=
        (ssize_t)(count * sizeof *entries))
        return false;
    for (uint64_t i = 0, addr = range->start; i < count; i++, addr += page_bytes) {
        uint64_t flags = entries[i] >> FLAGS_SHIFT;
        if (flags & (IS_PRESENT | IS_SWAPPED) && !(flags & IS_OF_FILE) &&
            !has_patch_in(mapping, regions, addr, addr + page_bytes))
            return false;
    }
    return true;
}

static bool code_is_as_in_file(pid_t pid, const struct region *mapping, const GArray *regions,
                               const struct patch_command *command)
{
    g_autofree char *maps = task_read_file(&(struct task){ .pid = pid, .tid = pid }, "maps");
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", pid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return false;
    ino_t inode = binary_file_status(mapping->module->binary)->st_ino;
    bool is_same = true;
    for (uint32_t i = 0; is_same && i < command->range_count; i++)
        is_same = is_mapped_from(maps, &command->ranges[i], inode) &&
                  is_unchanged(pagemap, &command->ranges[i], mapping, regions);
    close(pagemap);
    return is_same;
}

/* The process must be able to take the signal that asks it to leave its images. It also keeps the
 * module's own code mapped, which would count against `ulimit -v`. */
static bool may_take_images(const struct connection *connection)
{
    const struct session *session = connection->session;
    const struct sampling_settings *sampling = &session->settings.sampling;
    struct rlimit limit;
    return !session->is_cache_wanted && sampling->period_ns && sampling->signal == SIGNAL_SETXID &&
           !connection->process->shared->page->has_left_images &&
           prlimit(connection->process->space.pid, RLIMIT_AS, NULL, &limit) == 0 &&
           limit.rlim_cur == RLIM_INFINITY;
}

uint64_t images_area_for(struct connection *connection, const struct region *mapping,
                         const GArray *regions, const struct patch_command *command,
                         uint64_t area_bytes)
{
    const struct module_file *module = mapping->module;
    uint64_t area = mapping->bias ? mapping->bias - AREA_DISTANCE_BYTES
                                  : (FIXED_AREA_END - area_bytes) & -(uint64_t)MEMORY_PAGE_BYTES;
    bool is_in_reach = mapping->bias ? mapping->end - area < plan_reach() : area > mapping->end;
    /* A module with hooks may be running already, as the loader is. */
    if (!is_in_reach || module->hooks || binary_code_bytes(module->binary) < IMAGE_MIN_CODE_BYTES ||
        !connection->process->shared || !may_take_images(connection))
        return 0;
    pid_t pid = connection->process->space.pid;
    return code_is_as_in_file(pid, mapping, regions, command) ? area : 0;
}

/* Returns the module's image for `site`, or NULL. The module owns it. */
static const struct image *find_image(struct module_file *module, const struct image_site *site,
                                      const char *name)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&module->planning);
    if (!module->images)
        module->images =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)image_free);
    if (!g_hash_table_contains(module->images, name)) {
        g_autoptr(Binary) binary = module_open(module);
        g_hash_table_insert(module->images, g_strdup(name),
                            binary ? image_open(binary, module->counting, site) : NULL);
    }
    return g_hash_table_lookup(module->images, name);
}

bool images_install(struct connection *connection, const struct region *mapping,
                    const struct plan_site *site, struct patch_command command)
{
    struct session *session = connection->session;
    struct module_file *module = mapping->module;
    g_autofree bool *interposed = plan_find_interposed(module->counting, site);
    struct image_site image_site = { *site, interposed };
    g_autofree char *name = image_name(module->binary, module->counting, &image_site);
    if (!name)
        return false;
    g_mutex_unlock(&session->lock);
    const struct image *image = find_image(module, &image_site, name);
    g_mutex_lock(&session->lock);
    if (!image || session->is_cache_wanted || cache_file_descriptor(image->code) < 0 ||
        cache_file_descriptor(image->area) < 0)
        return false;

    g_autoptr(GArray) words = image_words(image, module->counting, site);
    command.edit_count = image->edit_count;
    command.word_count = words->len;
    connection->process->has_images = true;
    connection_send_command(connection,
                            (struct rpc_command){ .kind = COMMAND_MAP_IMAGE, .patch = command });
    connection_send_fd(connection, cache_file_descriptor(image->code));
    connection_send_fd(connection, cache_file_descriptor(image->area));
    connection_send(connection, words->data, words->len * sizeof(struct area_word));
    return connection_receive_result(connection) == 0;
}

static void ask_to_leave(G_GNUC_UNUSED void *pid, void *value, void *is_waiting)
{
    struct traced_process *process = value;
    if (!process->has_images || !process->shared || process->shared->page->has_left_images ||
        process->shared->page->has_withdrawn_all)
        return;
    *(bool *)is_waiting = true;
    if (!process->is_held && !process_is_in_exec(process))
        tracers_send_request(process, REQUEST_LEAVE_IMAGES);
}

void images_poll(struct session *session)
{
    int64_t now_ns = clock_now_ns();
    if (now_ns < session->cache_check_ns)
        return;
    session->cache_check_ns = now_ns + check_period_ns;
    if (!cache_files_are_wanted())
        return;
    session->is_cache_wanted = true;
    /* A child that has been forked and has not yet said hello has its parent's images. */
    bool is_waiting = session->page->arrivals > 0;
    g_hash_table_foreach(session->live, ask_to_leave, &is_waiting);
    if (!is_waiting)
        cache_files_let_go();
}
