/* A prologue usually tells the frame's size. Where it gives only a minimum, we try each place above
 * that. The stack is littered with the return addresses of finished calls, so a place counts only
 * if the calls above it fit their callees, the frames their prologues, and the walk ends at a root.
 */
#include "unwind/search.h"

#include "unwind/fit.h"

enum {
    STACK_ALIGNMENT = 16,
    /* Places tried and frames walked for one search: an 8 MB frame, or as deep a stack. */
    MAX_EFFORT = UNWIND_MAX_FRAMES,
    MAX_NESTING = 64,
    /* Litter lies within the frame that we search, so it rejoins the live stack early or never. */
    CHECKED_FRAMES = 32,
};

struct effort {
    int left, nesting;
};

/* How far above the stack pointer a frame's anchor is: its frame pointer, or its return address. */
struct extent {
    uint64_t bytes;
    bool is_exact;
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
        return (struct extent){ 0 };
    const struct outline *outline = rules_outline(cursor->code.rules, function);
    bool is_in_cold_part = cursor->code.addr - function->addr >= function->size_bytes;
    if (outline->sets_fp != cursor->rule->needs_fp ||
        (!is_in_cold_part && cursor->code.addr < outline->body_addr))
        return (struct extent){ 0 };
    return (struct extent){ outline->fixed_bytes,
                            outline->sets_fp && !outline->is_variable && !is_in_cold_part };
}

/* What looks like the end of the prologue may be the padding of the first call's arguments. */
static uint64_t least_bytes(struct extent extent)
{
    return extent.bytes - MIN(extent.bytes, STACK_ALIGNMENT);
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
    if (!measure(cursor, &bytes))
        return true;
    struct extent extent = extent_of(cursor);
    return extent.is_exact ? bytes == extent.bytes : (int64_t)bytes >= (int64_t)least_bytes(extent);
}

/* Calls that a function made before its alloca leave sound frames inside that space. They lead to
 * the function itself, as it was before it grew. */
static bool is_former_self(const struct cursor *outer, const struct cursor *lost)
{
    uint64_t bytes = 0;
    return function_of(outer) == function_of(lost) && measure(outer, &bytes) &&
           bytes <= extent_of(outer).bytes;
}

static bool step(struct cursor *cursor)
{
    return cursor_leave(cursor) && cursor_locate(cursor);
}

/* Checks one step from the frame that we have placed, or from one near it. */
static bool step_with_care(struct cursor *cursor, enum fit *fit)
{
    struct cursor callee = *cursor;
    if (!step(cursor) || !has_fitting_size(cursor))
        return false;
    *fit = fit_of_call(cursor, &callee);
    return *fit != FIT_NO;
}

static bool reaches_root(const struct cursor *placed, struct effort *effort)
{
    struct cursor cursor = *placed;
    enum fit first_fit = FIT_NO;
    if (!step_with_care(&cursor, &first_fit))
        return false;
    for (int depth = 0; cursor.rule->kind != RULE_ROOT; depth++) {
        enum fit fit = FIT_NO;
        bool is_near = depth < CHECKED_FRAMES;
        if (effort->left-- <= 0 ||
            (is_near && first_fit != FIT_YES && is_former_self(&cursor, placed)))
            return false;
        if (cursor_is_lost(&cursor)) {
            if (!search(&cursor, effort))
                return false;
            if (!extent_of(&cursor).is_exact)
                return true; /* That search has been to the root. */
        }
        if (!(is_near ? step_with_care(&cursor, &fit) : step(&cursor)))
            return false;
    }
    return true;
}

static bool scan(struct cursor *cursor, uint64_t addr, struct effort *effort)
{
    /* Code without unwind tables need not keep the stack aligned. */
    int reg = cursor->rule->needs_fp ? REGISTER_FP : REGISTER_SP;
    uint64_t stride = reg == REGISTER_FP ? STACK_ALIGNMENT : sizeof(uint64_t);
    uint64_t word = 0;
    for (addr += -addr % stride; effort->left-- > 0 && state_read(&cursor->state, addr, &word);
         addr += stride) {
        state_set(&cursor->state, reg, addr);
        if (reaches_root(cursor, effort))
            return true;
    }
    return false;
}

static bool search(struct cursor *cursor, struct effort *effort)
{
    uint64_t sp = 0;
    if (!cursor->code.rules || !state_get(&cursor->state, REGISTER_SP, &sp))
        return false;
    struct extent extent = extent_of(cursor);
    if (extent.is_exact) {
        state_set(&cursor->state, REGISTER_FP, sp + extent.bytes);
        return true;
    }
    cursor->has_guessed = true;
    bool found = ++effort->nesting <= MAX_NESTING && scan(cursor, sp + least_bytes(extent), effort);
    effort->nesting--;
    return found;
}

bool search_frame(struct cursor *cursor)
{
    return search(cursor, &(struct effort){ .left = MAX_EFFORT });
}
