#include "record/stack/stack_id_table.h"

uint32_t stack_id_table_add(struct recording *recording, struct thread_stack stack)
{
    return 1 + interner_add(&recording->stack_ids, interner_pair((uint32_t)stack.tid, stack.node));
}

struct thread_stack stack_id_table_lookup(struct recording *recording, uint32_t number)
{
    if (number - 1 >= recording->stack_ids.count)
        return (struct thread_stack){ 0, calltree_child(&recording->tree, NO_NODE, SITE_CUT) };
    uint64_t key = recording->stack_ids.keys[number - 1];
    return (struct thread_stack){ (pid_t)(key >> 32), (uint32_t)key };
}
