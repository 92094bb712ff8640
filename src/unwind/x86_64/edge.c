#include "unwind/edge.h"

/* Compilers describe every instruction. */
struct rule *edge_rule(G_GNUC_UNUSED struct unwind_rules *rules, G_GNUC_UNUSED uint64_t addr,
                       G_GNUC_UNUSED const struct rule *of_tables)
{
    return NULL;
}
