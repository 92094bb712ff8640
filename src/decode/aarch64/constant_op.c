#include "decode/constant_op.h"

/* This is never called, because steps_new() returns NULL on AArch64. */
struct constant_op constant_op_decode(G_GNUC_UNUSED const struct step *step)
{
    g_assert_not_reached();
}
