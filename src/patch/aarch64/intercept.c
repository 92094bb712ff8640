/* Nothing is intercepted on AArch64, so the plan stays empty. */
#include "patch/intercept.h"

void machine_intercept(G_GNUC_UNUSED struct intercepts *intercepts,
                       G_GNUC_UNUSED struct binary *binary,
                       G_GNUC_UNUSED enum intercept_scope scope)
{
}

void machine_count_syscalls(G_GNUC_UNUSED struct intercepts *intercepts,
                            G_GNUC_UNUSED struct binary *binary, G_GNUC_UNUSED const GArray *kept)
{
}
