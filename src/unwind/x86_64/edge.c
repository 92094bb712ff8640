#include "unwind/edge.h"

/* On x86-64, compilers' tables are right at every instruction. */
struct rule *edge_rule(G_GNUC_UNUSED struct binary *binary, G_GNUC_UNUSED uint64_t addr,
                       G_GNUC_UNUSED const struct rule *table_rule)
{
    return NULL;
}
