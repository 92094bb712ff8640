#include "decode/constant_op.h"

/* There are no steps on this processor: see steps_new. */
struct constant_op constant_op_decode(G_GNUC_UNUSED const struct step *step)
{
    g_assert_not_reached();
}
