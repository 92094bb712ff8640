#include "runtime/waits/fd_keys.h"

#include "runtime/sandbox.h"
#include "runtime/waits/wakeups.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>

/* An answer is checked again after this many uses, in case a close has gone unseen. */
enum { CACHE_SIZE = 1024, USES_PER_CHECK = 1024 };

static struct entry {
    struct fd_keys keys;
    int fd;
    int uses_left;
} cache[CACHE_SIZE];

enum key_space { OF_PIPE = 1, OF_EVENT, OF_PAIR, OF_ADDRESS };

static uint32_t key_in(enum key_space space, uint64_t number)
{
    return wakeups_key((uint64_t)space << 56 ^ number) | 1;
}

/* An internet socket is known by its port alone, since each end may spell the host differently. */
static uint32_t address_key(const struct sockaddr *address, socklen_t size_bytes)
{
    if (size_bytes <= sizeof address->sa_family)
        return 0;
    if (address->sa_family == AF_INET || address->sa_family == AF_INET6) {
        in_port_t port = size_bytes < sizeof(struct sockaddr_in)
                             ? 0
                             : ((const struct sockaddr_in *)address)->sin_port;
        return port ? key_in(OF_ADDRESS, port) : 0;
    }
    if (address->sa_family != AF_UNIX)
        return 0;
    const char *path = ((const struct sockaddr_un *)address)->sun_path;
    uint64_t hash = 0;
    for (size_t i = 0; i < size_bytes - sizeof address->sa_family && (i == 0 || path[i]); i++)
        hash = hash * 131 + (unsigned char)path[i];
    return key_in(OF_ADDRESS, hash);
}

uint32_t fd_keys_of_address(const struct sockaddr *address, socklen_t size_bytes)
{
    return size_bytes <= sizeof(struct sockaddr_storage) && runtime_can_read(address, size_bytes)
               ? address_key(address, size_bytes)
               : 0;
}

/* `call` is getsockname or getpeername. Sets *family unless that fails. */
static uint32_t ask_address(long call, int fd, sa_family_t *family)
{
    struct sockaddr_un address = { 0 };
    socklen_t size_bytes = sizeof address;
    if (!sandbox_allows(call) || raw(call, fd, &address, &size_bytes) != 0)
        return 0;
    *family = address.sun_family;
    return address_key((void *)&address, size_bytes < sizeof address ? size_bytes : sizeof address);
}

static struct fd_keys socket_keys(int fd, uint64_t inode)
{
    sa_family_t family = AF_UNSPEC;
    uint32_t own = ask_address(SYS_getsockname, fd, &family);
    uint32_t peer = ask_address(SYS_getpeername, fd, &family);
    if (family != AF_UNIX)
        return (struct fd_keys){ .incoming = { own }, .outgoing = peer };
    /* The ends of a socketpair have no names, but the kernel numbers their inodes consecutively. */
    if (!own && !peer)
        return (
            struct fd_keys){ .incoming = { key_in(OF_PAIR, inode - 1), key_in(OF_PAIR, inode + 1) },
                             .outgoing = key_in(OF_PAIR, inode) };
    /* A client has no name either, and goes by that of its server. */
    return (struct fd_keys){ .incoming = { own ? own : key_in(OF_ADDRESS, peer) },
                             .outgoing = peer ? peer : key_in(OF_ADDRESS, own) };
}

static struct entry inspect(int fd)
{
    struct entry entry = { .fd = fd, .uses_left = USES_PER_CHECK };
    struct stat file = { 0 };
    if (!sandbox_allows(SYS_fstat))
        return entry;
    if (raw(SYS_fstat, fd, &file) != 0) {
        entry.uses_left = 0;
    } else if (S_ISFIFO(file.st_mode)) {
        entry.keys.incoming[0] = entry.keys.outgoing = key_in(OF_PIPE, file.st_ino);
    } else if (S_ISSOCK(file.st_mode)) {
        entry.keys = socket_keys(fd, file.st_ino);
        if (!entry.keys.incoming[0]) /* It may get its port with this first datagram. */
            entry.uses_left = entry.keys.outgoing ? 1 : USES_PER_CHECK / 64;
    } else if (!(file.st_mode & S_IFMT)) {
        /* All eventfds have the same inode, but a child inherits one under the same number. */
        entry.keys.incoming[0] = entry.keys.outgoing = key_in(OF_EVENT, (uint64_t)fd);
        entry.keys.is_event = true;
    }
    return entry;
}

struct fd_keys fd_keys_of(int fd)
{
    struct entry *entry = &cache[(unsigned)fd % CACHE_SIZE];
    if (entry->fd != fd || entry->uses_left <= 0)
        *entry = inspect(fd);
    entry->uses_left--;
    return entry->keys;
}

void fd_keys_forget(int fd)
{
    cache[(unsigned)fd % CACHE_SIZE].uses_left = 0;
}
