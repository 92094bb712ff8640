#include "record/instrument/counter_slots.h"

#include "patch/counting.h"

bool counters_allot(struct subject *subject, struct image *image, uint32_t *number)
{
    GArray *blocks = subject->counter_blocks;
    for (*number = 0; *number < blocks->len; ++*number)
        if (g_array_index(blocks, struct counter_block, *number).image == image)
            return true;
    size_t count = counting_counter_count(image->counting);
    if (!subject->shared || blocks->len == MAX_COUNTED_MODULES ||
        subject->counter_count + count > shared_counter_limit(subject->shared))
        return false;
    struct counter_block block = { image, subject->counter_count };
    g_array_append_val(blocks, block);
    subject->counter_count += count;
    return true;
}

void counters_inherit(struct subject *child, const struct subject *parent)
{
    g_array_append_vals(child->counter_blocks, parent->counter_blocks->data,
                        parent->counter_blocks->len);
    child->counter_count = parent->counter_count;
    child->has_false_counts = parent->has_false_counts;
}

bool counters_site_of(const struct subject *subject, uint64_t counter, uint32_t *site)
{
    for (guint i = 0; i < subject->counter_blocks->len; i++) {
        const struct counter_block *block =
            &g_array_index(subject->counter_blocks, struct counter_block, i);
        size_t count = 0;
        const struct counted_function *functions =
            counting_functions(block->image->counting, &count);
        if (counter - block->first < count) {
            *site = calltree_site(&subject->watchers->tree, block->image,
                                  functions[counter - block->first].addr);
            return true;
        }
    }
    return false;
}
