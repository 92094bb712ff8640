#include "patch/x86_64/prelude.h"

#include "channel/timing.h"
#include "patch/x86_64/emit.h"

#include <fnmatch.h>

enum { WORD_BYTES = sizeof(uint64_t) };

void prelude_put_slots(struct plan *plan)
{
    plan_builder_origin(plan, ORIGIN_STAND_IN, 0, 0);
    for (uint64_t call = 0; call < TRAMPOLINE_CALL_COUNT; call++)
        plan_builder_put_word(plan, FIXUP_HANDLER, call);
}

static void put_counter_offset(struct plan *plan, size_t counter)
{
    uint32_t offset = counter * WORD_BYTES;
    plan_builder_fixup(plan, FIXUP_COUNTER, plan_builder_offset(plan));
    plan_builder_put(plan, &offset, sizeof offset);
}

void prelude_count(struct plan *plan, uint64_t addr, size_t counter)
{
    static const uint8_t inc_in_gs[] = { 0x65, 0x48, 0xff, 0x04, 0x25 };
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, 0);
    plan_builder_put(plan, inc_in_gs, sizeof inc_in_gs);
    put_counter_offset(plan, counter);
}

/* Adds `bytes` to the stack pointer with lea, which leaves the flags alone. `sp_adjust_bytes`
 * describes the stack pointer before the instruction. */
static void move_sp(struct plan *plan, uint64_t addr, int sp_adjust_bytes, int bytes)
{
    const uint8_t lea[] = { 0x48, 0x8d, 0x64, 0x24, (uint8_t)bytes };
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, sp_adjust_bytes);
    plan_builder_put(plan, lea, sizeof lea);
}

void prelude_drop_return_address(struct plan *plan, uint64_t addr)
{
    move_sp(plan, addr, WORD_BYTES, WORD_BYTES);
}

static void call_runtime(struct plan *plan, uint64_t addr, size_t counter,
                         enum trampoline_call call)
{
    static const uint8_t push[] = { 0x68 }, call_through[2 + DISTANCE_BYTES] = { 0xff, 0x15 };
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, 0);
    plan_builder_put(plan, push, sizeof push);
    put_counter_offset(plan, counter);
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, WORD_BYTES);
    plan_builder_put(plan, call_through, sizeof call_through);
    emit_aim_at_area(plan, plan_builder_offset(plan) - DISTANCE_BYTES, call * WORD_BYTES);
}

void prelude_count_caller(struct plan *plan, uint64_t addr, size_t counter)
{
    call_runtime(plan, addr, counter, TRAMPOLINE_CALL_ARCS);
    move_sp(plan, addr, WORD_BYTES, WORD_BYTES);
}

void prelude_time(struct plan *plan, uint64_t addr, size_t counter)
{
    static const uint8_t jump_through_stack[] = { 0xff, 0x64, 0x24, (uint8_t)(-2 * WORD_BYTES) };
    call_runtime(plan, addr, counter, TRAMPOLINE_CALL_TIMING);
    uint32_t returned = plan_builder_offset(plan);
    move_sp(plan, addr, WORD_BYTES, 2 * WORD_BYTES);
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, -WORD_BYTES);
    plan_builder_put(plan, jump_through_stack, sizeof jump_through_stack);
    g_assert(plan_builder_offset(plan) == returned + TIMING_UNTIMED_OFFSET);
    move_sp(plan, addr, -WORD_BYTES, -WORD_BYTES);
    g_assert(plan_builder_offset(plan) == returned + TIMING_BODY_OFFSET);
}

bool prelude_can_time(const char *name)
{
    static const char *const untimed[] = {
        /* These return twice, or are entered with no return address. */
        "setjmp",
        "sigsetjmp",
        "vfork",
        "getcontext",
        "setcontext",
        "swapcontext",
        "start_context",
        "clone",
        "clone3",
        "start",
        "dl_start_user",
        "dl_runtime_*",
        "morestack*",
        /* These use their return address to find out who called them. */
        "dlopen",
        "dlmopen",
        "dlsym",
        "dlvsym",
        "dl_iterate_phdr",
        "libc_dlopen_mode",
        "mcount",
        "fentry__",
        "backtrace",
        "Unwind_*",
        "uw_*",
        "unw_*",
        "U*x86_64_*",
    };
    while (*name == '_')
        name++;
    for (size_t i = 0; i < G_N_ELEMENTS(untimed); i++)
        if (fnmatch(untimed[i], name, 0) == 0)
            return false;
    return true;
}
