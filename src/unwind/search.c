/* A prologue usually tells the frame's size. Where it gives only bounds, we try each place between
 * them. The stack is littered with the return addresses of finished calls, so a place counts only
 * if the calls above it fit their callees, the frames their prologues, and the walk ends at a root.
 */
#include "unwind/search.h"

#include "unwind/fit.h"

enum {
    STACK_ALIGNMENT = 16,
    /* Places tried and frames walked for one search: a 16 MB frame, or the deepest stack. */
    MAX_EFFORT = UNWIND_MAX_FRAMES,
    MAX_NESTING = 64,
    /* Litter lies within the frame that we search, so it rejoins the live stack early or never. */
    CHECKED_FRAMES = 32,
    SECOND_LOOK_BYTES = 64 << 10,
};

struct effort {
    int left, nesting;
};

/* How far above the stack pointer a frame's anchor is: its frame pointer, or its return address. */
struct extent {
    uint64_t least_bytes, usual_bytes, most_bytes;
};

static const struct extent any_extent = { 0, 0, UINT64_MAX };

/* The walk from one place. */
struct trial {
    uint64_t addr;
    enum fit fit;        /* FIT_POSSIBLE if it ends at a root but no call on the way confirms it. */
    uint64_t doubt_addr; /* The end of its last frame of unbounded size, or 0. */
    uint64_t sps[CHECKED_FRAMES + 1]; /* Of the callers. */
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
        extent.most_bytes = UINT64_MAX;
    /* What looks like the end of the prologue may be the padding of the first call's arguments. */
    if (extent.most_bytes > bytes)
        extent.least_bytes -= MIN(bytes, STACK_ALIGNMENT);
    return extent;
}

static bool is_certain(struct extent extent)
{
    return extent.least_bytes == extent.most_bytes;
}

/* False if the frame has no known frame pointer to measure by. */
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
    /* Code without tables, such as V8's, pushes in ways that no compiler does. */
    if (rule_is_guess(cursor->rule) || !measure(cursor, &bytes))
        return true;
    struct extent extent = extent_of(cursor);
    return bytes >= extent.least_bytes && bytes <= extent.most_bytes;
}

/* Calls that a function made before its alloca leave sound frames inside that space. They lead to
 * the function itself, as it was before it grew. */
static bool is_former_self(const struct cursor *outer, const struct cursor *lost)
{
    uint64_t bytes = 0;
    struct extent extent = extent_of(lost);
    return extent.most_bytes == UINT64_MAX && function_of(outer) == function_of(lost) &&
           measure(outer, &bytes) && bytes <= extent.usual_bytes;
}

static enum fit step_with_care(struct cursor *cursor)
{
    struct cursor callee = *cursor;
    return cursor_step(cursor) && has_fitting_size(cursor) ? fit_of_call(cursor, &callee) : FIT_NO;
}

static enum fit judge(const struct cursor *placed, struct trial *trial, struct effort *effort)
{
    struct cursor cursor = *placed;
    enum fit best = step_with_care(&cursor);
    trial->sps[0] = cursor.state.value[REGISTER_SP];
    for (int depth = 0; best != FIT_NO && cursor.rule->kind != RULE_ROOT; depth++) {
        if (effort->left-- <= 0)
            return FIT_NO;
        if (cursor_is_lost(&cursor)) {
            if (!search(&cursor, effort))
                return FIT_NO;
            if (!is_certain(extent_of(&cursor)))
                return best; /* That search has been to the root. */
        }
        if (depth >= CHECKED_FRAMES) {
            best = cursor_step(&cursor) ? FIT_YES : FIT_NO;
            continue;
        }
        if (is_former_self(&cursor, placed))
            return FIT_NO;
        bool is_unbounded = cursor.rule->needs_fp && extent_of(&cursor).most_bytes == UINT64_MAX;
        enum fit fit = step_with_care(&cursor);
        best = fit == FIT_NO ? FIT_NO : MAX(best, fit);
        trial->sps[depth + 1] = cursor.state.value[REGISTER_SP];
        if (is_unbounded)
            trial->doubt_addr = trial->sps[depth + 1];
    }
    /* Above a coroutine's root may lie another coroutine, so we must not look on. */
    return best != FIT_NO && cursor.rule->is_planted ? FIT_YES : best;
}

static bool passes_through(const struct trial *trial, const struct trial *later)
{
    for (size_t i = 0; i < G_N_ELEMENTS(trial->sps); i++)
        if (trial->sps[i] == later->sps[0])
            return true;
    return false;
}

/* An exception or a backtrace leaves copies of the root's return address about, and each is a short
 * stack that nothing contradicts: an unconfirmed place gives way to a later one. Litter can also
 * join an outer frame of unbounded size. If two sound stacks do, nothing tells which is live. */
static bool scan(struct cursor *cursor, uint64_t sp, struct extent extent, struct effort *effort)
{
    /* Code without unwind tables need not keep the stack aligned. */
    int reg = cursor->rule->needs_fp ? REGISTER_FP : REGISTER_SP;
    uint64_t stride = reg == REGISTER_FP ? STACK_ALIGNMENT : sizeof(uint64_t);
    uint64_t addr = (sp + extent.least_bytes + stride - 1) / stride * stride;
    struct trial best = { .fit = FIT_NO };
    for (uint64_t word = 0; addr - sp <= extent.most_bytes; addr += stride) {
        if ((best.fit != FIT_NO && addr - best.addr > SECOND_LOOK_BYTES) ||
            (best.fit == FIT_YES && addr >= best.doubt_addr) || effort->left-- <= 0 ||
            !state_read(&cursor->state, addr, &word))
            break;
        state_set(&cursor->state, reg, addr);
        struct trial trial = { .addr = addr };
        trial.fit = judge(cursor, &trial, effort);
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
    return judge(&guess, &(struct trial){ 0 }, &(struct effort){ .left = MAX_EFFORT }) != FIT_NO;
}

bool search_frame(struct cursor *cursor)
{
    return search(cursor, &(struct effort){ .left = MAX_EFFORT });
}
