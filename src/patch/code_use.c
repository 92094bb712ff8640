#include "patch/code_use.h"

#include "decode/flow.h"
#include "patch/plan_builder.h"

unsigned code_use_of(const struct plan *counting)
{
    const GArray *uses = counting->parts[PART_CODE_USE];
    return uses->len ? g_array_index(uses, uint32_t, 0) : 0;
}

bool code_use_prevented_counting(const char *clause)
{
    return g_strcmp0(clause, FLOW_READS_ALL_CODE) == 0;
}
