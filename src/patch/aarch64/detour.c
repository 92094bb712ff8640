#include "patch/detour.h"

void machine_detour(struct detours *detours, struct binary *binary G_GNUC_UNUSED,
                    const struct probe_site *sites G_GNUC_UNUSED, size_t count)
{
    for (size_t i = 0; i < count; i++)
        detours->refusals[i] = "only probes from tare.h can be recorded on AArch64";
}
