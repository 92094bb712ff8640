/* Plans the counting of libc's system calls on x86-64.
 *
 * A call is counted when it has returned, by a window just after the `syscall` instruction. That
 * instruction stays at its own address, so a blocked thread looks as it always does to a debugger,
 * to a seccomp filter and to libc's own cancellation. If a branch leads to the next instruction
 * too, the site moves to the area with the code before it.
 *
 * The result overwrites the call's number. Most numbers are constants, or are still in another
 * register. Any other is first saved, by a window before the site, in the lowest word of the red
 * zone, which GCC never uses.
 *
 * A call that starts a process or a thread returns twice, and the child may have neither a stack
 * nor thread-local data. So it is counted before it is made. */
#include "patch/intercept.h"
#include "patch/x86_64/windows.h"

#include <inttypes.h>
#include <sys/syscall.h>

enum { RED_ZONE_BYTES = 128, NO_REGISTER = -1 };

struct planner {
    struct plan *plan;
    struct window_finder finder;
    const GArray *kept;
};

/* Where a call's number is to be found when it is counted. If neither is known, it is saved. */
struct number {
    int64_t constant;
    int holder;
};

static bool must_be_saved(struct number number)
{
    return number.constant == NUMBER_UNKNOWN && number.holder == NO_REGISTER;
}

/* Returns the register that the number was copied from, if it still has it after the call. */
static int find_holder(const struct listing *listing, const struct insn *site)
{
    unsigned written = 1U << GPR_CX | 1U << GPR_R11 | 1U << GPR_SP;
    for (const struct insn *insn = site;
         insn > listing_first(listing) && !listing_has_target(listing, insn->addr);) {
        insn--;
        if (insn->traits & INSN_PINNED || insn->flow > FLOW_BRANCH)
            break;
        struct insn_effect effect = insn_effect_of(listing_bytes(listing, insn), insn->size_bytes);
        written |= effect.written;
        if (!(effect.written & 1U << GPR_AX))
            continue;
        bool is_copy = effect.operation == OPERATION_MOVE && !effect.computes_address &&
                       effect.first == GPR_AX && effect.second < GPR_COUNT;
        return is_copy && !(written & 1U << effect.second) ? effect.second : NO_REGISTER;
    }
    return NO_REGISTER;
}

static void emit_saving(struct plan *plan, const struct insn *site)
{
    static const uint8_t save_eax[] = { 0x89, 0x44, 0x24, (uint8_t)-RED_ZONE_BYTES };
    plan_builder_origin(plan, ORIGIN_STAND_IN, site->addr, 0);
    plan_builder_put(plan, save_eax, sizeof save_eax);
}

/* Appends a move of the number to r11d. */
static void emit_number(struct plan *plan, struct number number)
{
    if (must_be_saved(number)) {
        plan_builder_put(plan, (uint8_t[]){ 0x44, 0x8b, 0x5c, 0x24, (uint8_t)-RED_ZONE_BYTES }, 5);
    } else if (number.constant == NUMBER_UNKNOWN) {
        uint8_t move[] = { 0x44 | number.holder >> 3, 0x8b, 0xd8 | (number.holder & 7) };
        plan_builder_put(plan, move, sizeof move);
    } else {
        plan_builder_put(plan, (uint8_t[]){ 0x41, 0xbb }, 2);
        plan_builder_put(plan, &(uint32_t){ (uint32_t)number.constant }, sizeof(uint32_t));
    }
}

/* Appends the call of runtime/x86_64/syscall_counter.S, for a thread that stands at `addr`. It may
 * change rcx and r11, as the system call does. */
static void emit_count(struct plan *plan, uint64_t addr, struct number number)
{
    static const uint8_t load_rcx[3 + DISTANCE_BYTES] = { 0x48, 0x8d, 0x0d };
    static const uint8_t skip_red_zone[] = { 0x48, 0x83, 0xc4, (uint8_t)-RED_ZONE_BYTES };
    static const uint8_t call_through[2 + DISTANCE_BYTES] = { 0xff, 0x15 };
    static const uint8_t restore_sp[] = { 0x48, 0x83, 0xec, (uint8_t)-RED_ZONE_BYTES };
    plan_builder_origin(plan, ORIGIN_STAND_IN, addr, 0);
    emit_number(plan, number);
    plan_builder_put(plan, load_rcx, sizeof load_rcx);
    emit_aim_at_module(plan, plan_builder_offset(plan) - DISTANCE_BYTES, addr);
    plan_builder_put(plan, skip_red_zone, sizeof skip_red_zone);
    plan_builder_origin(plan, ORIGIN_STAND_IN, addr, RED_ZONE_BYTES);
    plan_builder_put(plan, call_through, sizeof call_through);
    emit_aim_at_area(plan, plan_builder_offset(plan) - DISTANCE_BYTES, 0);
    plan_builder_put(plan, restore_sp, sizeof restore_sp);
}

static bool is_kept(const struct planner *planner, uint64_t start, uint64_t end)
{
    for (guint i = 0; i < planner->kept->len; i++) {
        struct kept_code kept = g_array_index(planner->kept, struct kept_code, i);
        if (start < kept.end && end > kept.addr)
            return true;
    }
    return false;
}

static bool is_free(const struct planner *planner, struct window window)
{
    return window_end_addr(window) < INT32_MAX &&
           !is_kept(planner, window.first->addr, window_end_addr(window));
}

/* A hook may have a copy of its function, which jumps back to the site. */
static bool find_before(struct planner *planner, const struct insn *site, struct window *window)
{
    uint64_t entry = listing_first(&planner->finder.listing)->addr;
    return window_before(&planner->finder, site, window) && is_free(planner, *window) &&
           !(site->addr < window->first->addr + JUMP_BYTES && is_kept(planner, entry, entry + 1));
}

static void begin_window(struct planner *planner, struct window window)
{
    if (plan_builder_offset(planner->plan) == 0) {
        plan_builder_origin(planner->plan, ORIGIN_STAND_IN, window.first->addr, 0);
        plan_builder_put_word(planner->plan, FIXUP_HANDLER, 0);
    }
    window_enter(planner->plan, &planner->finder, window);
}

static void copy_insns(struct planner *planner, const struct insn *first, const struct insn *end)
{
    for (const struct insn *insn = first; insn < end; insn++)
        window_copy(planner->plan, &planner->finder, insn);
}

static bool plan_after(struct planner *planner, const struct insn *site, struct number number)
{
    struct window before, after;
    if (!window_after(&planner->finder, site, &after) || !is_free(planner, after))
        return false;
    if (must_be_saved(number)) {
        if (!find_before(planner, site, &before) || before.end != site)
            return false;
        begin_window(planner, before);
        copy_insns(planner, before.first, site);
        emit_saving(planner->plan, site);
        window_leave(planner->plan, &planner->finder, before);
    }
    begin_window(planner, after);
    emit_count(planner->plan, insn_end(site), number);
    copy_insns(planner, after.first, after.end);
    window_leave(planner->plan, &planner->finder, after);
    return true;
}

static bool plan_around(struct planner *planner, const struct insn *site, struct number number)
{
    struct window window;
    if (!find_before(planner, site, &window))
        return false;
    window.end = MAX(window.end, site + 1);
    begin_window(planner, window);
    copy_insns(planner, window.first, site);
    if (must_be_saved(number))
        emit_saving(planner->plan, site);
    copy_insns(planner, site, site + 1);
    emit_count(planner->plan, insn_end(site), number);
    copy_insns(planner, site + 1, window.end);
    window_leave(planner->plan, &planner->finder, window);
    return true;
}

static bool plan_before(struct planner *planner, const struct insn *site, struct number number)
{
    struct window window;
    if (!find_before(planner, site, &window) || window.end != site)
        return false;
    begin_window(planner, window);
    copy_insns(planner, window.first, site);
    emit_count(planner->plan, site->addr, number);
    window_leave(planner->plan, &planner->finder, window);
    return true;
}

/* Returns false if the site should be counted, and cannot be. */
static bool plan_site(struct planner *planner, const struct insn *site)
{
    const struct listing *listing = &planner->finder.listing;
    struct number number = { sites_number(listing, site), find_holder(listing, site) };
    switch (number.constant) {
    /* These never return, or run in a new thread or process before it has a tree. */
    case SYS_exit:
    case SYS_exit_group:
    case SYS_rt_sigreturn:
    case SYS_set_robust_list:
    case SYS_rseq:
        return true;
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
        return plan_before(planner, site, number);
    default:
        return listing->is_function &&
               (plan_after(planner, site, number) || plan_around(planner, site, number));
    }
}

void machine_count_syscalls(struct intercepts *intercepts, struct binary *binary,
                            const GArray *kept)
{
    struct planner planner = { intercepts->plan, window_finder_new(binary), kept };
    for (const struct insn *site; (site = window_finder_next(&planner.finder));)
        if (!(site->traits & INSN_USES_GS) && !plan_site(&planner, site)) {
            intercepts->has_missed = true;
            g_debug("no room to count the system call at %#" PRIx64, site->addr);
        }
    window_finder_clear(&planner.finder);
}
