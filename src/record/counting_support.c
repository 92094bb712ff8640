#include "record/counting_support.h"

#include <glib.h>

#if TARE_COUNTING
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older versions of gVisor refuse both to read and to set the base. */
static void *check_gs_base(G_GNUC_UNUSED void *nothing)
{
    return syscall(SYS_arch_prctl, ARCH_GET_GS, &(unsigned long){ 0 }) == 0
               ? NULL
               : "this kernel does not let a thread set its GS base, which the counters need";
}

const char *counting_why_unsupported(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, check_gs_base, NULL);
}
#else
const char *counting_why_unsupported(void)
{
    return "counting needs x86-64";
}
#endif
