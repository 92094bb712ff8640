/* The second pass of the counting planner. It chooses the patch at each function's entry.
 * entry_plan.h defines the terms.
 *
 * Functions that need no island are placed first. The instructions that their trampolines replace
 * become spare bytes, like the padding. The remaining functions then try each kind of patch in
 * turn, and take islands from the spare bytes. A failed attempt leaves everything as it was. */
#include "patch/x86_64/emit.h"
#include "patch/x86_64/entry_plan.h"

enum {
    MAX_TRAMPOLINE_BYTES = 256,
    MAX_LOOP_BYTES = 512,
    PLAIN_TRAMPOLINE_BYTES = 18, /* With the counter and the jump back, this makes 32 bytes. */
    MAX_ISLANDS = 8,
    MARK_SPARE = 1 << 7,
};

struct placer {
    struct entry_plan *entry_plan;
    struct flow *flow;
    GHashTable *incoming; /* Maps a piece to the branches that lead into its first bytes. */
};

struct attempt {
    enum entry_kind kind;
    size_t max_islands;
};

/* The state of one attempt on one function. `entry` is a copy, which is kept only on success. */
struct trial {
    const struct piece *piece;
    struct function_entry entry;
    const GPtrArray *incoming;
    size_t island_count;
    /* The address of each short branch that needs an island, or 0 for the patch at the entry. */
    uint32_t island_users[MAX_ISLANDS];
    /* The end of each such branch, from which its reach is measured. */
    uint32_t island_user_ends[MAX_ISLANDS];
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

/* Takes five spare bytes within reach of a short branch that ends at `from`. Returns their address,
 * or 0. */
static uint32_t take_spare_bytes(struct flow *flow, uint64_t from, bool needs_padding)
{
    size_t run = 0;
    for (uint64_t addr = from + INT8_MIN; addr != from + INT8_MAX + JUMP_BYTES; addr++) {
        bool is_usable =
            flow_marks(flow, addr) & MARK_SPARE && !(needs_padding && flow_piece_at(flow, addr));
        run = is_usable ? run + 1 : 0;
        if (run == JUMP_BYTES) {
            set_spare(flow, addr + 1 - run, addr + 1, false);
            return addr + 1 - run;
        }
    }
    return 0;
}

/* An island in padding can stay when the patches are withdrawn. That matters most for the short
 * jump at an entry, which a mocking library may save and write back. */
static uint32_t take_island(struct flow *flow, uint64_t from, bool is_for_entry)
{
    uint32_t island = is_for_entry ? take_spare_bytes(flow, from, true) : 0;
    return island ? island : take_spare_bytes(flow, from, false);
}

/* Finds the instructions that the patch displaces, and checks that they can move. */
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
    /* A moved call upsets the processor's return predictor, unless the patch is itself a call and
     * no branch can skip the moved one. So that is a last resort. */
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

/* Whether a trampoline may be extended over `insn`. A label whose address is taken may bound a
 * critical section, so the copy stops before it. */
static bool can_extend_over(const struct flow *flow, const struct insn *insn)
{
    return insn->flow != FLOW_CALL && emit_can_move(insn) &&
           !(flow_marks(flow, insn->addr) & MARK_FIXED);
}

/* Copies more than the displaced instructions where that is safe. A copy that reaches a return or a
 * jump needs no jump back, and a longer copy frees more spare bytes. */
static void extend_trampoline(const struct flow *flow, struct trial *trial)
{
    struct function_entry *entry = &trial->entry;
    uint64_t end = MIN(trial->piece->end, entry->start + MAX_TRAMPOLINE_BYTES);
    uint32_t displaced_end = entry->trampoline_end;
    struct insn insn;
    for (uint64_t addr = entry->start; addr < end; addr = insn_end(&insn)) {
        insn = flow_decode(flow, trial->piece, addr);
        if (addr >= displaced_end && !can_extend_over(flow, &insn))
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

static bool can_copy_whole(const struct flow *flow, const struct trial *trial)
{
    const struct piece *piece = trial->piece;
    if (piece->jumps_indirectly || piece->end - piece->addr > MAX_TRAMPOLINE_BYTES ||
        trial->entry.trampoline_end >= piece->end)
        return false;
    struct insn insn = { 0 };
    for (uint64_t addr = trial->entry.start; addr < piece->end; addr = insn_end(&insn)) {
        insn = flow_decode(flow, piece, addr);
        if (insn.flow == FLOW_CALL || (addr > trial->entry.start && !can_extend_over(flow, &insn)))
            return false;
    }
    return !insn_goes_on(&insn);
}

/* Handles a loop that leads back into the patch by copying the whole loop to the trampoline. It
 * does nothing if other code leads into the loop, or if the loop cannot move. */
static void copy_loop(const struct placer *placer, struct trial *trial)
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
    for (size_t i = 0; i < trial->incoming->len; i++) {
        const struct branch *branch = trial->incoming->pdata[i];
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

/* Whether `branch` has to be redirected for this patch to be correct. */
static bool must_redirect(const struct placer *placer, const struct trial *trial,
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
    trial->island_user_ends[trial->island_count++] = from;
    return true;
}

static bool fit_branches(const struct placer *placer, struct trial *trial)
{
    size_t count = trial->incoming ? trial->incoming->len : 0;
    bool loops = false;
    for (size_t i = 0; i < count; i++) {
        const struct branch *branch = trial->incoming->pdata[i];
        loops |= must_redirect(placer, trial, branch) &&
                 flow_piece_at(placer->flow, branch->addr) == trial->piece;
    }
    if (loops && trial->entry.kind != ENTRY_CALLERS)
        copy_loop(placer, trial);
    for (size_t i = 0; i < count; i++) {
        const struct branch *branch = trial->incoming->pdata[i];
        if (!must_redirect(placer, trial, branch))
            continue;
        if (!begins_insn(placer->flow, trial->piece, branch->target) ||
            branch->field_size_bytes == 2 ||
            (branch->field_size_bytes == 1 &&
             !want_island(trial, branch->addr, branch->addr + branch->size_bytes)))
            return false;
    }
    return true;
}

/* Claims the bytes of the patch and its islands. On failure, it gives them all back. */
static bool take_room(const struct placer *placer, struct trial *trial)
{
    struct flow *flow = placer->flow;
    struct function_entry *entry = &trial->entry;
    uint32_t islands[MAX_ISLANDS];
    set_spare(flow, entry->patch_end, entry->dead_end, true);
    set_spare(flow, trial->piece->end, entry->patch_end, false);
    for (size_t i = 0; i < trial->island_count; i++) {
        if ((islands[i] = take_island(flow, trial->island_user_ends[i], !trial->island_users[i])))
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
                           .incoming = g_hash_table_lookup(placer->incoming, piece) };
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
    trial.entry.copy_end =
        can_copy_whole(placer->flow, &trial) ? piece->end : trial.entry.trampoline_end;
    *entry = trial.entry;
    return REFUSAL_NONE;
}

static void list_incoming(struct placer *placer)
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
        GPtrArray *list = g_hash_table_lookup(placer->incoming, to);
        if (!list)
            g_hash_table_insert(placer->incoming, to, list = g_ptr_array_new());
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
    g_autoptr(GHashTable) incoming =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    struct placer placer = { entry_plan, flow, incoming };
    list_incoming(&placer);

    g_autoptr(GPtrArray) unplaced = g_ptr_array_new();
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
            g_ptr_array_add(unplaced, piece);
        }
    }
    /* Islands are scarce, so functions whose callers are all known go last: they can usually do
     * without one. */
    for (int known = 0; known <= 1; known++)
        for (size_t i = 0; i < unplaced->len; i++)
            if (has_only_known_callers(flow, unplaced->pdata[i]) == known)
                place_with_islands(&placer, unplaced->pdata[i]);
}
