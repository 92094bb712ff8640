#include "record/collect/offcpu/fd_names.h"

#include "record/clock.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

enum {
    MAX_REMEMBERED_SOCKETS = 1 << 16,
    FREE_READINGS = 16,
    TIME_PER_COST = 50,
    TCP_LISTENING = 10
};

void sockets_clear(struct sockets *sockets)
{
    g_clear_pointer(&sockets->names, g_hash_table_unref);
    interner_clear(&sockets->served_ports);
}

/* The kernel prints each four bytes of an address as one number, in the machine's byte order. */
static char *describe_peer(const char *protocol, const char *hex, unsigned port)
{
    uint32_t words[4] = { 0 };
    size_t count = strlen(hex) / 8;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *word = g_strndup(hex + 8 * i, 8);
        words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, text, sizeof text);
    return g_strdup_printf(count == 1 ? "%s %s:%u" : "%s [%s]:%u", protocol, text, port);
}

/* A client's socket is named after its peer, and a server's after its own port, because the
 * client's port is arbitrary. The kernel lists the listening sockets first. */
static void name_internet_sockets(struct sockets *sockets, char *table, const char *protocol)
{
    for (char *line; (line = strsep(&table, "\n"));) {
        char peer[33];
        unsigned port = 0, peer_port = 0, state = 0, inode = 0;
        // NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit.
        if (sscanf(line, "%*s %*[0-9A-F]:%x %32[0-9A-F]:%x %x %*s %*s %*s %*s %*s %u", &port, peer,
                   &peer_port, &state, &inode) != 5)
            continue;
        if (state == TCP_LISTENING)
            interner_add(&sockets->served_ports, port);
        g_hash_table_insert(sockets->names, GUINT_TO_POINTER(inode),
                            peer_port &&
                                    !interner_find(&sockets->served_ports, port, &(uint32_t){ 0 })
                                ? describe_peer(protocol, peer, peer_port)
                                : g_strdup_printf("%s port %u", protocol, port));
    }
}

/* Only a server's end has a path. */
static void name_unix_sockets(GHashTable *names, char *table)
{
    for (char *line; (line = strsep(&table, "\n"));) {
        unsigned inode = 0;
        int path_at = 0;
        // NOLINTNEXTLINE(cert-err34-c): as above.
        if (sscanf(line, "%*s %*s %*s %*s %*s %*s %u %n", &inode, &path_at) == 1 && line[path_at])
            g_hash_table_insert(names, GUINT_TO_POINTER(inode),
                                g_strconcat("socket ", line + path_at, NULL));
    }
}

static void read_sockets(struct sockets *sockets, const struct task *task, const char *protocol)
{
    static const struct {
        const char *protocol, *table, *shown_as;
    } tables[] = {
        { "TCP", "net/tcp", "TCP" },  { "TCPv6", "net/tcp6", "TCP" },
        { "UDP", "net/udp", "UDP" },  { "UDPv6", "net/udp6", "UDP" },
        { "UNIX", "net/unix", NULL }, { "UNIX-STREAM", "net/unix", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!g_str_equal(tables[i].protocol, protocol))
            continue;
        g_autofree char *table = task_read_file(task, tables[i].table);
        if (tables[i].shown_as)
            name_internet_sockets(sockets, table, tables[i].shown_as);
        else
            name_unix_sockets(sockets->names, table);
    }
}

/* The kernel walks all of the machine's sockets to list them, so the list is read only as often as
 * takes 2% of a core. */
static const char *socket_name(struct sockets *sockets, const struct task *task, const char *link,
                               unsigned inode)
{
    if (sockets->names && g_hash_table_size(sockets->names) > MAX_REMEMBERED_SOCKETS)
        sockets_clear(sockets);
    if (!sockets->names)
        sockets->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    void *key = GUINT_TO_POINTER(inode);
    char protocol[32] = "";
    if (!g_hash_table_contains(sockets->names, key) &&
        (sockets->readings < FREE_READINGS || clock_now_ns() >= sockets->next_reading_ns) &&
        getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1) > 0) {
        sockets->readings++;
        int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        g_hash_table_insert(sockets->names, key, NULL);
        read_sockets(sockets, task, protocol);
        sockets->next_reading_ns =
            clock_now_ns() + TIME_PER_COST * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    }
    return g_hash_table_lookup(sockets->names, key);
}

static char *describe_nameless(const char *kind, int fd)
{
    static const char *const streams[] = { "input", "output", "error" };
    if ((size_t)fd < G_N_ELEMENTS(streams))
        return g_strdup_printf("%s %d (standard %s)", kind, fd, streams[fd]);
    return g_strdup_printf("%s %d", kind, fd);
}

char *fd_describe(struct sockets *sockets, const struct task *task, int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/task/%d/fd/%d", task->pid, task->tid, fd);
    g_autofree char *target = g_file_read_link(link, NULL);
    if (!target || *target == '/')
        return g_steal_pointer(&target);
    /* Such as pipe:[1234], socket:[1234] or anon_inode:[eventfd]. */
    char *detail = strchrnul(target, ':');
    if (*detail)
        *detail++ = '\0';
    detail += *detail == '[';
    *strchrnul(detail, ']') = '\0';
    const char *name = g_str_equal(target, "socket")
                           ? socket_name(sockets, task, link, (unsigned)strtoul(detail, NULL, 10))
                           : NULL;
    if (name)
        return g_strdup(name);
    return describe_nameless(g_str_equal(target, "anon_inode") ? detail : target, fd);
}
