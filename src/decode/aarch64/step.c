/* The statics audit cannot decode AArch64 code. steps_new() says so, and the rest is never
 * called. */
#include "decode/step.h"

const struct convention step_convention;

struct steps *steps_new(void)
{
    return NULL;
}

void steps_free(G_GNUC_UNUSED struct steps *steps)
{
    g_assert_not_reached();
}

void steps_decode(G_GNUC_UNUSED struct steps *steps, G_GNUC_UNUSED const uint8_t *bytes,
                  G_GNUC_UNUSED size_t size_bytes, G_GNUC_UNUSED uint64_t addr,
                  G_GNUC_UNUSED GArray *decoded)
{
    g_assert_not_reached();
}

struct transfer step_transfer(G_GNUC_UNUSED const struct step *step)
{
    g_assert_not_reached();
}
