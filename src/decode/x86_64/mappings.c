/* Finds out whether a module makes memory executable, which it must do to run a copy of code. */
#include "decode/flow.h"

#include <string.h>
#include <sys/mman.h>

/* Each of these takes the protection as its third argument. */
static bool sets_protection(const char *name)
{
    static const char *const names[] = { "mmap", "mmap64", "mprotect", "pkey_mprotect" };
    size_t length = name ? strcspn(name, "@") : 0;
    for (size_t i = 0; name && i < G_N_ELEMENTS(names); i++)
        if (strncmp(names[i], name, length) == 0 && !names[i][length])
            return true;
    return false;
}

/* Whether the last instruction that sets the third argument, before the call, passes PROT_EXEC. */
static bool passes_executable(const struct flow *flow, uint64_t call)
{
    enum { HORIZON_BYTES = 96 };
    const struct piece *piece = flow_piece_at(flow, call);
    bool is_executable = false;
    struct insn insn;
    for (uint64_t addr = piece->addr; addr < call; addr = insn_end(&insn)) {
        insn = flow_decode(flow, piece, addr);
        if (insn.flow != FLOW_NEXT || call - addr > HORIZON_BYTES)
            continue;
        struct insn_effect effect =
            insn_effect_of(piece->bytes + (addr - piece->addr), insn.size_bytes);
        if (effect.written & 1 << GPR_DX)
            is_executable = effect.operation == OPERATION_MOVE && effect.constant & PROT_EXEC;
    }
    return is_executable;
}

void flow_find_executable_mappings(struct flow *flow)
{
    for (guint i = 0; i < flow->branches->len && !flow->maps_executable; i++) {
        const struct branch *branch = &g_array_index(flow->branches, struct branch, i);
        const struct piece *stub = flow_piece_at(flow, branch->target);
        const char *name =
            branch->is_through_slot
                ? g_hash_table_lookup(flow->imports, GSIZE_TO_POINTER(branch->target))
            : stub && stub->role == ROLE_STUB ? stub->name
                                              : NULL;
        flow->maps_executable = sets_protection(name) && passes_executable(flow, branch->addr);
    }
}
