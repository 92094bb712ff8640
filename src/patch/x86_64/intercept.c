/* Plans intercepts on x86-64. A site, the instruction to intercept, is too short to be replaced by
 * a jump. So a window of instructions around it moves to the area, where the runtime is called just
 * before the site would run.
 *
 * The best window begins with an instruction of five bytes or more, usually the one that loads the
 * system call's number. Only that instruction is overwritten, so an unknown branch into the window
 * does no harm, and the site still runs at its own address. Otherwise the jump covers several
 * instructions, and we must know that no branch leads between them. */
#include "patch/intercept.h"

#include "channel/detour.h"
#include "channel/watched_calls.h"
#include "patch/go.h"
#include "patch/x86_64/emit.h"
#include "patch/x86_64/hit.h"
#include "patch/x86_64/prelude.h"
#include "patch/x86_64/sites.h"

enum { MAX_WINDOW_BYTES = 48 };

struct planner {
    struct intercepts *intercepts;
    struct listing listing;
    const GArray *sites;
    GHashTable *far_targets; /* Computed when first needed, because that reads all the code. */
    uint64_t free_addr;      /* Code before this address may belong to an earlier window. */
};

/* The instructions that are copied, from `first` up to but not including `end`. The site is either
 * among them or is `end`. */
struct window {
    const struct insn *first, *end;
};

static bool is_system_call(const struct insn *site)
{
    return !(site->traits & INSN_USES_GS);
}

/* Two more kinds must stay in place: the loader may still relocate a 64-bit operand, and a one-byte
 * nop may be a probe. */
static bool can_move(const struct insn *insn)
{
    enum { WIDE_OPERAND_INSN_BYTES = 10 };
    return emit_can_move(insn) && insn->flow != FLOW_CALL && !(insn->traits & INSN_LANDING) &&
           !(insn->traits & INSN_FILLER && insn->size_bytes == 1) &&
           !(insn->size_bytes >= WIDE_OPERAND_INSN_BYTES && !insn->modrm_offset);
}

static bool may_be_entered(struct planner *planner, const struct insn *insn)
{
    if (!planner->far_targets)
        planner->far_targets = sites_far_targets(planner->listing.binary, planner->sites);
    return g_hash_table_contains(planner->far_targets, GSIZE_TO_POINTER(insn->addr)) ||
           listing_has_target(&planner->listing, insn->addr);
}

/* Extends a window until it has room for the jump. Returns whether that is possible. */
static bool make_room(struct planner *planner, struct window *window, const struct insn *site)
{
    const struct insn *insn = window->first;
    for (bool is_reached = true; insn_end(insn) < window->first->addr + JUMP_BYTES;) {
        is_reached &= insn_goes_on(insn);
        if (++insn == listing_end(&planner->listing) || !planner->listing.is_function)
            return false;
        if (!is_reached && insn->traits & INSN_FILLER)
            continue;
        if (may_be_entered(planner, insn) || (insn != site && !can_move(insn)))
            return false;
        window->end = MAX(window->end, insn + 1);
    }
    return true;
}

static bool find_window(struct planner *planner, const struct insn *site, struct window *window)
{
    const struct insn *earliest = site;
    while (earliest > listing_first(&planner->listing) && earliest[-1].addr >= planner->free_addr &&
           site->addr - earliest[-1].addr <= MAX_WINDOW_BYTES && can_move(earliest - 1) &&
           !listing_has_target(&planner->listing, earliest->addr))
        earliest--;
    for (int takes_several = 0; takes_several <= 1 && site->addr >= planner->free_addr;
         takes_several++) {
        for (ptrdiff_t back = 0; back <= site - earliest; back++) {
            *window = (struct window){ site - back, back ? site : site + 1 };
            if (takes_several ? make_room(planner, window, site)
                              : window->first->size_bytes >= JUMP_BYTES)
                return true;
        }
    }
    return false;
}

/* Emits the call to the runtime. The runtime may make the system call itself, and then the site is
 * skipped. It leaves 0 in rcx, which `syscall` overwrites anyway, if the site must still run. */
static void emit_site(struct plan *plan, const struct insn *site, bool is_copied)
{
    enum { OP_JUMP_IF_RCX_ZERO = 0xe3 };
    hit_emit_intercept(plan, site->addr,
                       is_system_call(site) ? DETOUR_SYSTEM_CALL : DETOUR_GS_BASE);
    if (!is_system_call(site))
        return;
    plan_builder_origin(plan, ORIGIN_STAND_IN, site->addr, 0);
    plan_builder_put(plan, (uint8_t[]){ OP_JUMP_IF_RCX_ZERO, JUMP_BYTES }, SHORT_JUMP_BYTES);
    uint32_t field = emit_jump(plan, insn_end(site), 0);
    if (is_copied)
        emit_aim_at_area(plan, field, plan_builder_offset(plan) + site->size_bytes);
    else
        emit_aim_at_module(plan, field, insn_end(site));
}

static void emit_window(struct planner *planner, struct window window, const struct insn *site)
{
    struct intercepts *intercepts = planner->intercepts;
    struct plan *plan = intercepts->plan;
    if (plan_builder_offset(plan) == 0)
        prelude_put_slots(plan);
    struct code_change change = { window.first->addr,
                                  listing_bytes(&planner->listing, window.first),
                                  .size_bytes = JUMP_BYTES };
    emit_transfer(plan, change, OP_JUMP, plan_builder_offset(plan));
    for (const struct insn *insn = window.first; insn < window.end; insn++) {
        if (insn == site)
            emit_site(plan, site, true);
        uint32_t field = emit_moved(plan, insn, listing_bytes(&planner->listing, insn));
        if (insn->traits & INSN_DIRECT)
            emit_aim_at_module(plan, field, insn->target);
    }
    if (window.end == site)
        emit_site(plan, site, false);
    uint64_t rest = insn_end(window.end - 1);
    emit_aim_at_module(plan, emit_jump(plan, rest, 0), rest);

    planner->free_addr = MAX(MAX(rest, insn_end(site)), change.addr + JUMP_BYTES);
    g_array_append_vals(intercepts->kept, &(struct kept_code){ change.addr, planner->free_addr },
                        1);
    const struct insn *entry = listing_first(&planner->listing);
    uint64_t start = entry->traits & INSN_LANDING ? insn_end(entry) : entry->addr;
    if (change.addr < start + JUMP_BYTES)
        g_array_append_val(intercepts->taken_entries, entry->addr);
}

static bool is_wanted(int64_t number, enum intercept_scope scope)
{
    if (scope == INTERCEPT_OLD_LIBC)
        return number == SYS_rt_sigaction || number == SYS_clone;
    switch (number) {
    case NUMBER_UNKNOWN:
    case SYS_rt_sigaction:
    case SYS_sigaltstack:
    /* The runtime must learn of a thread without thread-local storage before that thread makes an
     * intercepted call. */
    case SYS_clone:
    case SYS_clone3:
        return true;
    default:
        return scope == INTERCEPT_ALL && system_call_is_watched(number);
    }
}

/* libc's clone() is hooked, and is short. */
static bool is_in_clone(struct binary *binary, const struct insn *site)
{
    enum { CLONE_BYTES = 64 };
    return site->addr - binary_export(binary, "clone") < CLONE_BYTES;
}

static void plan_site(struct planner *planner, const struct insn *site, enum intercept_scope scope)
{
    int64_t number = is_system_call(site) ? sites_number(&planner->listing, site) : SYS_arch_prctl;
    /* Outside a known function the bytes may be data. They count as code only if a system call's
     * number is loaded first. */
    bool is_code = planner->listing.is_function || (is_system_call(site) && number >= 0);
    if (!is_code || !is_wanted(number, scope) ||
        (scope == INTERCEPT_OLD_LIBC && is_in_clone(planner->listing.binary, site)))
        return;
    struct intercepts *intercepts = planner->intercepts;
    bool may_set_action = number == NUMBER_UNKNOWN || number == SYS_rt_sigaction;
    intercepts->may_set_actions |= may_set_action;
    intercepts->may_clone |= number == NUMBER_UNKNOWN || number == SYS_clone;
    struct window window;
    if (site->addr < INT32_MAX && find_window(planner, site, &window)) {
        emit_window(planner, window, site);
    } else {
        intercepts->has_missed = true;
        intercepts->missed_may_set_actions |= may_set_action;
    }
}

void machine_intercept(struct intercepts *intercepts, struct binary *binary,
                       enum intercept_scope scope)
{
    /* Go's stacks have no room for the runtime, so Go code is not intercepted. That is safe: when
     * libc is loaded, Go starts its threads through it and leaves its signals alone. */
    if (go_is_in(binary))
        return;
    g_autoptr(InsnDecoder) decoder = insn_decoder_new();
    g_autoptr(GArray) sites = sites_search(binary, decoder);
    g_autoptr(GArray) insns = g_array_new(false, false, sizeof(struct insn));
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    struct planner planner = {
        .intercepts = intercepts,
        .listing = { .binary = binary, .insns = insns, .targets = targets },
        .sites = sites,
    };
    for (guint i = 0; i < sites->len; i++) {
        const struct insn *site =
            sites_list(&planner.listing, decoder, g_array_index(sites, uint64_t, i));
        if (site)
            plan_site(&planner, site, scope);
    }
    g_clear_pointer(&planner.far_targets, g_hash_table_unref);
}
