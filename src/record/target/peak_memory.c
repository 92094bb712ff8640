#include "record/target/peak_memory.h"

#include "record/target/procfs.h"

#include <fcntl.h>
#include <unistd.h>

enum { FAULT_AROUND_BYTES = 64 << 10 }; /* The kernel's default. */

int64_t peak_memory_read(pid_t pid)
{
    return (int64_t)task_read_status(&(struct task){ .pid = pid, .tid = pid }, "VmHWM", 10) * 1024;
}

void peak_memory_reset(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/clear_refs", pid);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    G_GNUC_UNUSED ssize_t written = write(fd, "5", 1); /* See proc(5). */
    close(fd);
}

void peak_memory_note_calls(struct peak_memory *memory, const struct calltree *tree,
                            const GArray *counts, guint first)
{
    for (guint i = first; i < counts->len; i++) {
        uint64_t site_key = tree->sites.keys[PROFILE_ROW(counts, count, i)->function];
        interner_add(&memory->used_code, site_key / FAULT_AROUND_BYTES);
    }
}

static int64_t used_bytes_of(const struct peak_memory *memory, const struct module_file *module)
{
    int64_t used_bytes = 0;
    for (uint32_t i = 0; i < memory->used_code.count; i++)
        if (calltree_site_module(memory->used_code.keys[i] * FAULT_AROUND_BYTES) == module->id)
            used_bytes += FAULT_AROUND_BYTES;
    return used_bytes;
}

void peak_memory_note_ending(struct peak_memory *memory, pid_t pid,
                             const struct shared_memory *shared)
{
    struct stat file = { 0 };
    fstat(shared->fd, &file);
    memory->has_left_images = shared->page->has_left_images || shared->page->has_withdrawn_all;
    memory->tare_bytes = file.st_blocks * S_BLKSIZE;
    int64_t peak_bytes =
        shared->page->is_self_reported ? shared->page->peak_bytes : peak_memory_read(pid);
    memory->peak_bytes = MAX(memory->peak_bytes, peak_bytes);
}

void peak_memory_finish(struct peak_memory *memory, const struct address_space *space)
{
    size_t count = 0;
    const struct region *regions =
        module_maps_regions(space->module_maps, space->module_map, &count);
    for (const struct region *region = regions; count-- > 0; region++) {
        if (!region->plan || region->plan != region->module->counting)
            continue;
        int64_t code_bytes = (int64_t)binary_code_bytes(region->module->binary);
        int64_t used_bytes = MIN(used_bytes_of(memory, region->module), code_bytes);
        int64_t trampolines_bytes = (int64_t)(region->end - region->start);
        size_t origins = 0;
        plan_origins(region->plan, &origins);
        if (region->is_image && !memory->has_left_images)
            memory->tare_bytes += trampolines_bytes * used_bytes / code_bytes;
        else
            memory->tare_bytes +=
                code_bytes - used_bytes + trampolines_bytes +
                (int64_t)(origins * sizeof(struct patch_origin) +
                          plan_edit_count(region->plan) * sizeof(struct patch_edit));
    }
}
