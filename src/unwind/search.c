/* Finds a frame whose position the registers do not give.
 *
 * The function's prologue usually gives the exact size of its frame. If it gives only bounds, as
 * with alloca, we try each position between them. The difficulty is that unused parts of the stack
 * hold stale return addresses from finished calls, which look just like live ones. So we walk up
 * the stack from each position, and accept it only if:
 *
 * - each call on the way can lead to its callee (see fit.h),
 * - each frame has a size that its prologue allows, and
 * - the walk ends at a root.
 *
 * A walk may meet another lost frame, so searches nest. All the levels share one budget of
 * effort. */
#include "unwind/search.h"

#include "unwind/fit.h"

enum {
    STACK_ALIGNMENT = 16,
    /* The most positions tried and frames walked in one search. That is enough for a 16 MB frame,
     * or for the deepest stack. */
    MAX_EFFORT = UNWIND_MAX_FRAMES,
    MAX_NESTING = 64,
    /* Only this many callers are checked closely. Stale frames lie inside the frame that we are
     * searching, so a false walk joins the live stack early or never. */
    CHECKED_FRAMES = 32,
    LOOKAHEAD_BYTES = 64 << 10,
};

struct effort {
    int left, nesting;
};

/* Bounds on the distance from the stack pointer up to a frame's anchor. The anchor is the frame
 * pointer if the frame has one, and otherwise the return address. */
struct extent {
    uint64_t min_bytes, usual_bytes, max_bytes;
};

static const struct extent any_extent = { 0, 0, UINT64_MAX };

/* The result of walking up the stack from one position, `addr`. */
struct trial {
    uint64_t addr;
    enum fit fit; /* FIT_POSSIBLE if it ends at a root but no call on the way confirms it. */
    uint64_t unbounded_end; /* The end of the last frame of unbounded size on the walk, or 0. */
    uint64_t sps[CHECKED_FRAMES + 1]; /* The stack pointers of the first callers. */
};

static bool search(struct cursor *cursor, struct effort *effort);

static const struct symbol *function_of(const struct cursor *cursor)
{
    return rules_function_at(cursor->code.rules, cursor->code.addr);
}

static struct extent extent_of(const struct cursor *cursor)
{
    const struct symbol *function = function_of(cursor);
    if (!function)
        return any_extent;
    const struct outline *outline = rules_outline(cursor->code.rules, function);
    bool is_in_cold_part = cursor->code.addr - function->addr >= function->size_bytes;
    if (outline->sets_fp != cursor->rule->needs_fp)
        return any_extent;
    uint64_t bytes = outline->fixed_bytes;
    if (!is_in_cold_part && cursor->code.addr < outline->body_addr)
        return (struct extent){ 0, 0, outline->sets_fp ? bytes : UINT64_MAX };
    struct extent extent = { bytes, bytes, bytes + outline->extra_bytes };
    if (!outline->sets_fp || outline->is_unbounded || is_in_cold_part)
        extent.max_bytes = UINT64_MAX;
    /* What looks like the end of the prologue may be the padding of the first call's arguments. */
    if (extent.max_bytes > bytes)
        extent.min_bytes -= MIN(bytes, STACK_ALIGNMENT);
    return extent;
}

static bool is_certain(struct extent extent)
{
    return extent.min_bytes == extent.max_bytes;
}

/* Sets `bytes` to the distance from sp to the frame pointer. Returns false if that is not known. */
static bool measure(const struct cursor *cursor, uint64_t *bytes)
{
    uint64_t sp = 0;
    if (!cursor->rule->needs_fp || cursor->state.is_exact ||
        !state_get(&cursor->state, REGISTER_SP, &sp) ||
        !state_get(&cursor->state, REGISTER_FP, bytes))
        return false;
    *bytes -= sp;
    return true;
}

static bool has_fitting_size(const struct cursor *cursor)
{
    uint64_t bytes = 0;
    /* Code without tables, such as V8's, uses the stack in ways that no compiler does, so its size
     * is not checked. */
    if (rule_is_guess(cursor->rule) || !measure(cursor, &bytes))
        return true;
    struct extent extent = extent_of(cursor);
    return bytes >= extent.min_bytes && bytes <= extent.max_bytes;
}

/* Calls that a function made before its alloca leave intact but stale frames inside the allocated
 * space. A walk from those reaches `outer`, which is the `lost` function itself with its frame at
 * the earlier size. */
static bool is_stale_self(const struct cursor *outer, const struct cursor *lost)
{
    uint64_t bytes = 0;
    struct extent extent = extent_of(lost);
    return extent.max_bytes == UINT64_MAX && function_of(outer) == function_of(lost) &&
           measure(outer, &bytes) && bytes <= extent.usual_bytes;
}

static enum fit checked_step(struct cursor *cursor)
{
    struct cursor callee = *cursor;
    return cursor_step(cursor) && has_fitting_size(cursor) ? fit_of_call(cursor, &callee) : FIT_NO;
}

static enum fit rate_walk(const struct cursor *placed, struct trial *trial, struct effort *effort)
{
    struct cursor cursor = *placed;
    enum fit best = checked_step(&cursor);
    trial->sps[0] = cursor.state.value[REGISTER_SP];
    for (int depth = 0; best != FIT_NO && cursor.rule->kind != RULE_ROOT; depth++) {
        if (effort->left-- <= 0)
            return FIT_NO;
        if (cursor_is_lost(&cursor)) {
            if (!search(&cursor, effort))
                return FIT_NO;
            if (!is_certain(extent_of(&cursor)))
                return best; /* The nested search has already walked to the root. */
        }
        if (depth >= CHECKED_FRAMES) {
            best = cursor_step(&cursor) ? FIT_YES : FIT_NO;
            continue;
        }
        if (is_stale_self(&cursor, placed))
            return FIT_NO;
        bool is_unbounded = cursor.rule->needs_fp && extent_of(&cursor).max_bytes == UINT64_MAX;
        enum fit fit = checked_step(&cursor);
        best = fit == FIT_NO ? FIT_NO : MAX(best, fit);
        trial->sps[depth + 1] = cursor.state.value[REGISTER_SP];
        if (is_unbounded)
            trial->unbounded_end = trial->sps[depth + 1];
    }
    /* Another coroutine's stack may lie above this root, so the scan must stop here. */
    return best != FIT_NO && cursor.rule->is_planted ? FIT_YES : best;
}

static bool passes_through(const struct trial *trial, const struct trial *later)
{
    for (size_t i = 0; i < G_N_ELEMENTS(trial->sps); i++)
        if (trial->sps[i] == later->sps[0])
            return true;
    return false;
}

/* Tries each position in `extent`, and sets the missing register to the best one.
 *
 * An exception or a backtrace leaves stale copies of the root's return address, and each looks like
 * a short stack that nothing contradicts. So a position that no call confirms gives way to a later
 * one. Stale frames can also join an outer frame of unbounded size. If two confirmed walks do that,
 * we cannot tell which is live, and the search fails. */
static bool scan(struct cursor *cursor, uint64_t sp, struct extent extent, struct effort *effort)
{
    /* Code without unwind tables need not keep the stack aligned. */
    int reg = cursor->rule->needs_fp ? REGISTER_FP : REGISTER_SP;
    uint64_t stride = reg == REGISTER_FP ? STACK_ALIGNMENT : sizeof(uint64_t);
    uint64_t addr = (sp + extent.min_bytes + stride - 1) / stride * stride;
    struct trial best = { .fit = FIT_NO };
    for (uint64_t word = 0; addr - sp <= extent.max_bytes; addr += stride) {
        if ((best.fit != FIT_NO && addr - best.addr > LOOKAHEAD_BYTES) ||
            (best.fit == FIT_YES && addr >= best.unbounded_end) || effort->left-- <= 0 ||
            !state_read(&cursor->state, addr, &word))
            break;
        state_set(&cursor->state, reg, addr);
        struct trial trial = { .addr = addr };
        trial.fit = rate_walk(cursor, &trial, effort);
        if (trial.fit != FIT_NO && best.fit != FIT_YES && !passes_through(&best, &trial))
            best = trial;
        else if (trial.fit == FIT_YES && !passes_through(&best, &trial))
            return false;
    }
    state_set(&cursor->state, reg, best.addr);
    return best.fit != FIT_NO;
}

static bool search(struct cursor *cursor, struct effort *effort)
{
    uint64_t sp = 0;
    if (!cursor->code.rules || !state_get(&cursor->state, REGISTER_SP, &sp))
        return false;
    struct extent extent = extent_of(cursor);
    if (is_certain(extent)) {
        state_set(&cursor->state, REGISTER_FP, sp + extent.usual_bytes);
        return true;
    }
    cursor->has_guessed = true;
    bool found = ++effort->nesting <= MAX_NESTING && scan(cursor, sp, extent, effort);
    effort->nesting--;
    return found;
}

bool search_confirms(const struct cursor *cursor)
{
    struct cursor guess = *cursor;
    guess.has_guessed = true;
    return rate_walk(&guess, &(struct trial){ 0 }, &(struct effort){ .left = MAX_EFFORT }) !=
           FIT_NO;
}

bool search_frame(struct cursor *cursor)
{
    return search(cursor, &(struct effort){ .left = MAX_EFFORT });
}
