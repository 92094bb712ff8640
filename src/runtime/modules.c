#include "runtime/modules.h"

#include "channel/raw.h"
#include "channel/wire.h"

#include <fcntl.h>
#include <link.h>

/* There is one of these for each dlmopen namespace. Before glibc 2.35, r_version is 1 and `next`
 * does not exist. */
struct namespace
{
    struct r_debug debug;
    const struct namespace *next;
};

static const struct namespace *first_namespace;
static const char *program;

void modules_init(const char *program_path)
{
    program = program_path;
    first_namespace = (const void *)&_r_debug;
    /* If the program refers to _r_debug, that symbol is a stale copy. DT_DEBUG has the real one. */
    for (const Elf64_Dyn *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
            first_namespace = (const void *)entry->d_un.d_ptr;
}

static const struct namespace *next_namespace(const struct namespace *space)
{
    return space->debug.r_version >= 2 ? space->next : NULL;
}

static bool any_namespace_has_state(unsigned state)
{
    for (const struct namespace *space = first_namespace; space; space = next_namespace(space))
        if (space->debug.r_state == state)
            return true;
    return false;
}

bool modules_are_being_removed(void)
{
    return any_namespace_has_state(RT_DELETE);
}

bool modules_are_consistent(void)
{
    return !any_namespace_has_state(RT_ADD) && !modules_are_being_removed();
}

bool modules_send_list(int socket)
{
    struct loaded_module batch[32];
    size_t count = 0;
    for (const struct namespace *space = first_namespace; space; space = next_namespace(space)) {
        for (const struct link_map *map = space->debug.r_map; map; map = map->l_next) {
            if (map->l_ld)
                batch[count++] = (struct loaded_module){ map->l_addr, (uint64_t)map->l_ld };
            if (count < sizeof batch / sizeof *batch)
                continue;
            if (!wire_send(socket, batch, sizeof batch))
                return false;
            count = 0;
        }
    }
    batch[count++] = (struct loaded_module){ 0 };
    return wire_send(socket, batch, count * sizeof *batch);
}

static const char *path_of(const struct loaded_module *module)
{
    for (const struct namespace *space = first_namespace; space; space = next_namespace(space))
        for (const struct link_map *map = space->debug.r_map; map; map = map->l_next)
            if ((uint64_t)map->l_ld == module->dynamic_addr)
                return map == first_namespace->debug.r_map ? program : map->l_name;
    return "";
}

/* The file is opened here, because the recorder may have another working directory, root or set of
 * descriptors. */
bool modules_send_file(int socket, const struct loaded_module *module)
{
    int fd = (int)raw(SYS_openat, AT_FDCWD, path_of(module), O_RDONLY | O_CLOEXEC);
    bool sent = wire_send_fd(socket, fd);
    if (fd >= 0)
        raw(SYS_close, fd);
    return sent;
}
