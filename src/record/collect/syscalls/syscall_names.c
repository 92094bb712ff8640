#include "record/collect/syscalls/syscall_names.h"

#include <glib.h>
#include <sys/syscall.h>

const char *syscall_name(uint32_t number)
{
    static const char *const names[] = {
#include "syscall_names.inc"
    };
    if (number < G_N_ELEMENTS(names) && names[number])
        return names[number];
    g_autofree char *name = g_strdup_printf("syscall %u", number);
    return g_intern_string(name);
}

bool syscall_returns_bytes(uint32_t number)
{
    static const uint16_t numbers[] = {
        SYS_read,
        SYS_readv,
        SYS_pread64,
        SYS_preadv,
        SYS_preadv2,
        SYS_recvfrom,
        SYS_recvmsg,
        SYS_write,
        SYS_writev,
        SYS_pwrite64,
        SYS_pwritev,
        SYS_pwritev2,
        SYS_sendto,
        SYS_sendmsg,
        SYS_sendfile,
        SYS_splice,
        SYS_tee,
        SYS_vmsplice,
        SYS_copy_file_range,
        SYS_getdents64,
        SYS_getrandom,
        SYS_process_vm_readv,
        SYS_process_vm_writev,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (numbers[i] == number)
            return true;
    return false;
}
