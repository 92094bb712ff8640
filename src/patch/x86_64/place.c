/* Chooses each function's entry. Those that need nothing but their own bytes go first, and the
 * bytes that they leave dead then join the padding as room for the others' islands. */
#include "patch/x86_64/emit.h"
#include "patch/x86_64/entry_plan.h"

enum {
    MAX_TRAMPOLINE_BYTES = 256,
    MAX_LOOP_BYTES = 512,
    PLAIN_TRAMPOLINE_BYTES = 18, /* With the counter and the jump back, it fills 32 bytes. */
    MAX_ISLANDS = 8,
    MARK_SPARE = 1 << 7,
};

struct placer {
    struct entry_plan *entry_plan;
    struct flow *flow;
    GHashTable *inward; /* From a piece to those branches to its head that a patch may affect. */
};

struct attempt {
    enum entry_kind kind;
    size_t max_islands;
};

/* One attempt on one function. */
struct trial {
    const struct piece *piece;
    struct function_entry entry;
    const GPtrArray *inward;
    size_t island_count;
    uint32_t island_users[MAX_ISLANDS]; /* Where the short branches begin, */
    uint32_t island_froms[MAX_ISLANDS]; /* and where they end. */
};

static void set_spare(struct flow *flow, uint64_t addr, uint64_t end, bool is_spare)
{
    for (uint8_t *mark = flow->marks + (addr - flow->start); addr < end; addr++, mark++)
        *mark = is_spare ? *mark | MARK_SPARE : *mark & ~MARK_SPARE;
}

static uint64_t first_marked(const struct flow *flow, uint64_t addr, uint64_t end, unsigned marks)
{
    while (addr < end && !(flow_marks(flow, addr) & marks))
        addr++;
    return addr;
}

static uint32_t take_island(struct flow *flow, uint64_t from)
{
    size_t run = 0;
    for (uint64_t addr = from + INT8_MIN; addr != from + INT8_MAX + JUMP_BYTES; addr++) {
        run = flow_marks(flow, addr) & MARK_SPARE ? run + 1 : 0;
        if (run == JUMP_BYTES) {
            set_spare(flow, addr + 1 - run, addr + 1, false);
            return addr + 1 - run;
        }
    }
    return 0;
}

/* Finds the instructions that the patch displaces. */
static enum refusal fit_patch(const struct flow *flow, struct trial *trial, bool may_be_slow)
{
    static const uint8_t patch_bytes[] = {
        [ENTRY_JUMP] = JUMP_BYTES,
        [ENTRY_CALL] = JUMP_BYTES,
        [ENTRY_SHORT] = SHORT_JUMP_BYTES,
        [ENTRY_CALLERS] = 0,
    };
    struct function_entry *entry = &trial->entry;
    entry->patch_end = entry->start + patch_bytes[entry->kind];
    entry->trampoline_end = entry->start;
    bool calls = false, branches = false;
    while (entry->trampoline_end < MIN(entry->patch_end, trial->piece->end)) {
        struct insn insn = flow_decode(flow, trial->piece, entry->trampoline_end);
        calls = insn.flow == FLOW_CALL;
        branches |= insn.flow > FLOW_CALL || insn.flow == FLOW_BRANCH;
        if (!emit_can_move(&insn) || (calls && insn_end(&insn) < entry->patch_end))
            return REFUSAL_PINNED;
        entry->trampoline_end = insn_end(&insn);
    }
    /* A moved call unbalances the return predictor, unless the patch is a call on the same path. */
    if (entry->kind == ENTRY_CALL ? !calls || (branches && !may_be_slow) : calls && !may_be_slow)
        return REFUSAL_PINNED;
    if (entry->kind == ENTRY_CALL)
        entry->patch_end = entry->trampoline_end;
    for (uint64_t addr = trial->piece->end; addr < entry->patch_end; addr++)
        if (addr >= trial->piece->padded_end || !(flow_marks(flow, addr) & MARK_SPARE))
            return REFUSAL_NO_ROOM;
    uint64_t inside = entry->start + (entry->start == trial->piece->addr);
    if (first_marked(flow, inside, entry->patch_end, MARK_FIXED) < entry->patch_end)
        return REFUSAL_BRANCH_IN;
    return REFUSAL_NONE;
}

/* A label whose address is known may bound a critical section, so a trace stops before it. */
static bool can_trampoline(const struct flow *flow, const struct insn *insn)
{
    return insn->flow != FLOW_CALL && emit_can_move(insn) &&
           !(flow_marks(flow, insn->addr) & MARK_FIXED);
}

static void extend_trampoline(const struct flow *flow, struct trial *trial)
{
    struct function_entry *entry = &trial->entry;
    uint64_t end = MIN(trial->piece->end, entry->start + MAX_TRAMPOLINE_BYTES);
    uint32_t displaced_end = entry->trampoline_end;
    struct insn insn;
    for (uint64_t addr = entry->start; addr < end; addr = insn_end(&insn)) {
        insn = flow_decode(flow, trial->piece, addr);
        if (addr >= displaced_end && !can_trampoline(flow, &insn))
            break;
        if (insn.flow != FLOW_NEXT || insn_end(&insn) <= entry->start + PLAIN_TRAMPOLINE_BYTES)
            entry->trampoline_end = MAX(entry->trampoline_end, insn_end(&insn));
        if (insn.flow > FLOW_BRANCH)
            break;
    }
    /* An indirect jump may have targets that were not found. */
    end = trial->piece->jumps_indirectly ? displaced_end : entry->trampoline_end;
    entry->dead_end = entry->kind == ENTRY_CALLERS
                          ? entry->start
                          : first_marked(flow, entry->patch_end, end, MARK_TARGET | MARK_READ);
}

/* Copies everything up to the last branch back, if nothing else leads into that stretch. */
static void hold_loop(const struct placer *placer, struct trial *trial)
{
    const struct piece *piece = trial->piece;
    struct function_entry *entry = &trial->entry;
    uint64_t end = MIN(entry->patch_end, piece->end), obstacle = piece->end;
    struct insn insn;
    for (uint64_t addr = entry->start; addr < piece->end; addr = insn_end(&insn)) {
        insn = flow_decode(placer->flow, piece, addr);
        if (insn.flow == FLOW_CALL || !emit_can_move(&insn))
            obstacle = MIN(obstacle, addr);
        if (addr < end || (insn.traits & INSN_DIRECT && insn.flow != FLOW_CALL &&
                           insn.target >= entry->start && insn.target < end))
            end = MAX(end, insn_end(&insn));
    }
    for (size_t i = 0; i < trial->inward->len; i++) {
        const struct branch *branch = trial->inward->pdata[i];
        if (branch->target >= entry->patch_end &&
            (branch->addr < piece->addr || branch->addr >= end))
            return;
    }
    if (piece->jumps_indirectly || end > obstacle || end > entry->start + MAX_LOOP_BYTES ||
        first_marked(placer->flow, entry->patch_end, end, MARK_FIXED) < end)
        return;
    entry->holds_loop = true;
    entry->trampoline_end = entry->dead_end = end;
}

static bool must_move(const struct placer *placer, const struct trial *trial,
                      const struct branch *branch)
{
    const struct function_entry *entry = &trial->entry;
    const struct piece *from = flow_piece_at(placer->flow, branch->addr);
    if (branch->addr >= entry->start && branch->addr < entry->dead_end)
        return false;
    if (entry_plan_is_call(placer->entry_plan, from, branch->flow, trial->piece, branch->target))
        return entry->kind == ENTRY_CALLERS;
    return branch->target >= entry->start && branch->target < entry->patch_end;
}

static bool begins_insn(const struct flow *flow, const struct piece *piece, uint64_t target)
{
    uint64_t addr = piece->addr;
    while (addr < MIN(target, piece->end))
        addr += flow_decode(flow, piece, addr).size_bytes;
    return addr == target && addr < piece->end;
}

static bool want_island(struct trial *trial, uint32_t user, uint32_t from)
{
    if (trial->island_count == MAX_ISLANDS)
        return false;
    trial->island_users[trial->island_count] = user;
    trial->island_froms[trial->island_count++] = from;
    return true;
}

static bool fit_branches(const struct placer *placer, struct trial *trial)
{
    size_t count = trial->inward ? trial->inward->len : 0;
    bool loops = false;
    for (size_t i = 0; i < count; i++) {
        const struct branch *branch = trial->inward->pdata[i];
        loops |= must_move(placer, trial, branch) &&
                 flow_piece_at(placer->flow, branch->addr) == trial->piece;
    }
    if (loops && trial->entry.kind != ENTRY_CALLERS)
        hold_loop(placer, trial);
    for (size_t i = 0; i < count; i++) {
        const struct branch *branch = trial->inward->pdata[i];
        if (!must_move(placer, trial, branch))
            continue;
        if (!begins_insn(placer->flow, trial->piece, branch->target) ||
            branch->field_size_bytes == 2 ||
            (branch->field_size_bytes == 1 &&
             !want_island(trial, branch->addr, branch->addr + branch->size_bytes)))
            return false;
    }
    return true;
}

static bool take_room(const struct placer *placer, struct trial *trial)
{
    struct flow *flow = placer->flow;
    struct function_entry *entry = &trial->entry;
    uint32_t islands[MAX_ISLANDS];
    set_spare(flow, entry->patch_end, entry->dead_end, true);
    set_spare(flow, trial->piece->end, entry->patch_end, false);
    for (size_t i = 0; i < trial->island_count; i++) {
        if ((islands[i] = take_island(flow, trial->island_froms[i])))
            continue;
        while (i-- > 0)
            set_spare(flow, islands[i], islands[i] + JUMP_BYTES, true);
        set_spare(flow, entry->patch_end, entry->dead_end, false);
        set_spare(flow, trial->piece->end, entry->patch_end, true);
        return false;
    }
    for (size_t i = 0; i < trial->island_count; i++) {
        if (trial->island_users[i])
            g_hash_table_insert(placer->entry_plan->islands,
                                GUINT_TO_POINTER(trial->island_users[i]),
                                GUINT_TO_POINTER(islands[i]));
        else
            entry->island = islands[i];
    }
    return true;
}

static bool has_only_known_callers(const struct flow *flow, const struct piece *piece)
{
    return (flow_marks(flow, piece->addr) & (MARK_TARGET | MARK_FIXED)) == MARK_TARGET;
}

static enum refusal try_entry(const struct placer *placer, const struct piece *piece,
                              struct attempt attempt)
{
    struct function_entry *entry = entry_plan_entry(placer->entry_plan, piece);
    struct trial trial = { .piece = piece,
                           .entry = *entry,
                           .inward = g_hash_table_lookup(placer->inward, piece) };
    trial.entry.kind = attempt.kind;
    if (attempt.kind == ENTRY_CALLERS && !has_only_known_callers(placer->flow, piece))
        return REFUSAL_NO_ROOM;
    enum refusal refusal = fit_patch(placer->flow, &trial, attempt.max_islands == MAX_ISLANDS);
    if (refusal)
        return refusal;
    extend_trampoline(placer->flow, &trial);
    if (attempt.kind == ENTRY_SHORT)
        want_island(&trial, 0, trial.entry.patch_end);
    if (!fit_branches(placer, &trial) || trial.island_count > attempt.max_islands ||
        !take_room(placer, &trial))
        return REFUSAL_BRANCH_IN;
    trial.entry.refusal = REFUSAL_NONE;
    *entry = trial.entry;
    return REFUSAL_NONE;
}

static void list_inward(struct placer *placer)
{
    for (size_t i = 0; i < placer->flow->branches->len; i++) {
        struct branch *branch = &g_array_index(placer->flow->branches, struct branch, i);
        struct piece *to = flow_piece_at(placer->flow, branch->target);
        if (!to || branch->is_through_slot || branch->target >= to->addr + FLOW_HEAD_BYTES)
            continue;
        const struct piece *from = flow_piece_at(placer->flow, branch->addr);
        if (entry_plan_entry(placer->entry_plan, from)->is_frozen)
            flow_mark(placer->flow, branch->target, MARK_FIXED);
        if (branch->flow == FLOW_CALL && branch->target == to->addr)
            continue;
        GPtrArray *list = g_hash_table_lookup(placer->inward, to);
        if (!list)
            g_hash_table_insert(placer->inward, to, list = g_ptr_array_new());
        g_ptr_array_add(list, branch);
    }
}

static void place_with_islands(const struct placer *placer, const struct piece *piece)
{
    static const struct attempt attempts[] = {
        { ENTRY_SHORT, 1 },          { ENTRY_CALLERS, MAX_ISLANDS }, { ENTRY_CALL, MAX_ISLANDS },
        { ENTRY_JUMP, MAX_ISLANDS }, { ENTRY_SHORT, MAX_ISLANDS },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(attempts) && try_entry(placer, piece, attempts[i]); i++)
        continue;
}

void entry_plan_place(struct entry_plan *entry_plan)
{
    struct flow *flow = entry_plan->flow;
    g_autoptr(GHashTable) inward =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    struct placer placer = { entry_plan, flow, inward };
    list_inward(&placer);

    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (struct piece *piece = flow->pieces; piece < flow->pieces + flow->piece_count; piece++) {
        struct function_entry *entry = entry_plan_entry(entry_plan, piece);
        if (!entry->is_frozen && entry->refusal != REFUSAL_NOT_CALLED)
            set_spare(flow, piece->end,
                      first_marked(flow, piece->end, piece->padded_end, MARK_TARGET), true);
        if (piece->role != ROLE_FUNCTION || entry->refusal)
            continue;
        enum refusal refusal = try_entry(&placer, piece, (struct attempt){ ENTRY_JUMP, 0 });
        if (refusal && try_entry(&placer, piece, (struct attempt){ ENTRY_CALL, 0 })) {
            entry->refusal = refusal;
            g_ptr_array_add(left, piece);
        }
    }
    /* Islands are scarce, and those whose callers are all known can do without. */
    for (int known = 0; known <= 1; known++)
        for (size_t i = 0; i < left->len; i++)
            if (has_only_known_callers(flow, left->pdata[i]) == known)
                place_with_islands(&placer, left->pdata[i]);
}
