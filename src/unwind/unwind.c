#include "unwind/unwind.h"

#include "unwind/link.h"
#include "unwind/search.h"

enum { MAX_STACK_SWITCHES = 16, MIN_CAPACITY = 64 };

/* The stack of a hand-written coroutine often ends with a return address of 0. A wrong step often
 * finds 0 as well, so we accept it as a root only if no step was a guess. */
static bool is_zero_root(const struct cursor *cursor, size_t count)
{
    return cursor->state.value[REGISTER_PC] == 0 && !cursor->state.is_exact &&
           !cursor->has_guessed && count > 1 && cursor->rule->follows_call;
}

static bool walk(struct cursor *cursor, GArray *frames, size_t *count)
{
    while (*count < UNWIND_MAX_FRAMES && cursor_locate(cursor)) {
        /* Resizing the array costs as much as a step, so it grows in large pieces. */
        if (*count == frames->len)
            g_array_set_size(frames, MAX(MIN_CAPACITY, 2 * *count));
        g_array_index(frames, struct unwind_frame, (*count)++) =
            (struct unwind_frame){ .owner = cursor->code.owner,
                                   .addr = cursor->code.addr + cursor->rule->is_planted,
                                   .sp = cursor->state.value[REGISTER_SP] };
        if (cursor->rule->kind == RULE_ROOT)
            return true;
        if ((cursor_is_lost(cursor) && !search_frame(cursor)) || !cursor_leave(cursor))
            return false;
        if (is_zero_root(cursor, *count))
            return true;
    }
    return false;
}

bool unwind_stack(const struct unwind_target *target, const struct unwind_registers *registers,
                  GArray *frames)
{
    struct cursor cursor = {
        .state = { .target = target, .known = registers->known, .is_exact = true },
        .switches_left = MAX_STACK_SWITCHES,
    };
    memcpy(cursor.state.value, registers->value, sizeof registers->value);
    uint64_t caller_start = link_recover(&cursor);
    size_t count = 0;
    bool is_complete =
        registers->known & register_bit(REGISTER_PC) && walk(&cursor, frames, &count);
    g_array_set_size(frames, count);
    /* If the call site is uncertain, use the caller's start and not a line that may be wrong. */
    if (caller_start && count > 1)
        g_array_index(frames, struct unwind_frame, 1).addr = caller_start;
    return is_complete;
}
