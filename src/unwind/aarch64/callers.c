#include "unwind/aarch64/callers.h"

#include "binary/elf/plt.h"
#include "decode/aarch64/word.h"

/* Returns the address of the PLT stub for `callee` in the binary of `rules`, or 0 if it has
 * none. */
static uint64_t find_stub(struct unwind_rules *rules, struct callee callee)
{
    g_autoptr(GArray) stubs = plt_stubs(rules_binary(rules));
    for (guint i = 0; i < stubs->len; i++) {
        const struct plt_stub *stub = &g_array_index(stubs, struct plt_stub, i);
        if (stub->callee &&
            binary_export(rules_binary(callee.rules), stub->callee) == callee.function->addr)
            return stub->addr;
    }
    return 0;
}

/* This reads all of a binary's code, so for speed it matches the instruction's bits directly. */
static void add_branches(struct binary *binary, uint64_t target, GArray *branches)
{
    const uint32_t link_bit = 1U << 31;
    size_t count = 0;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        size_t size_bytes = 0;
        const uint8_t *code = binary_bytes_at(binary, segment->addr, &size_bytes);
        for (size_t at = 0; segment->flags & PF_X && at + WORD_BYTES <= size_bytes;
             at += WORD_BYTES) {
            uint32_t word = word_at(code + at);
            struct direct_branch branch = { segment->addr + at, .is_call = word & link_bit };
            if ((word & ~link_bit) == word_branch_by(target - branch.addr) &&
                target - branch.addr + WORD_REACH_BYTES < UINT64_C(2) * WORD_REACH_BYTES)
                g_array_append_val(branches, branch);
        }
    }
}

const GArray *callers_in(struct unwind_rules *rules, struct callee callee)
{
    GArray *branches = g_hash_table_lookup(rules_callers(rules), callee.function);
    if (branches)
        return branches;
    branches = g_array_new(false, false, sizeof(struct direct_branch));
    g_hash_table_insert(rules_callers(rules), (void *)callee.function, branches);
    uint64_t stub_addr = find_stub(rules, callee);
    if (stub_addr)
        add_branches(rules_binary(rules), stub_addr, branches);
    if (rules == callee.rules)
        add_branches(rules_binary(rules), callee.function->addr, branches);
    return branches;
}
