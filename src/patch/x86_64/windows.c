#include "patch/x86_64/windows.h"

enum { MAX_WINDOW_BYTES = 48 };

struct window_finder window_finder_new(struct binary *binary)
{
    struct insn_decoder *decoder = insn_decoder_new();
    return (struct window_finder){
        .listing = { .binary = binary,
                     .insns = g_array_new(false, false, sizeof(struct insn)),
                     .targets = g_hash_table_new(NULL, NULL) },
        .decoder = decoder,
        .sites = sites_search(binary, decoder),
    };
}

void window_finder_clear(struct window_finder *finder)
{
    g_array_unref(finder->listing.insns);
    g_hash_table_unref(finder->listing.targets);
    insn_decoder_free(finder->decoder);
    g_array_unref(finder->sites);
    g_clear_pointer(&finder->far_targets, g_hash_table_unref);
}

const struct insn *window_finder_next(struct window_finder *finder)
{
    const struct insn *site = NULL;
    while (!site && finder->next_site < finder->sites->len)
        site = sites_list(&finder->listing, finder->decoder,
                          g_array_index(finder->sites, uint64_t, finder->next_site++));
    return site;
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

static bool may_be_entered(struct window_finder *finder, const struct insn *insn)
{
    if (!finder->far_targets)
        finder->far_targets = sites_far_targets(finder->listing.binary, finder->sites);
    return g_hash_table_contains(finder->far_targets, GSIZE_TO_POINTER(insn->addr)) ||
           listing_has_target(&finder->listing, insn->addr);
}

/* Extends a window until it has room for the jump. Returns whether that is possible. */
static bool make_room(struct window_finder *finder, struct window *window, const struct insn *site)
{
    const struct insn *insn = window->first;
    for (bool is_reached = true; insn_end(insn) < window->first->addr + JUMP_BYTES;) {
        is_reached &= insn_goes_on(insn);
        if (++insn == listing_end(&finder->listing) || !finder->listing.is_function)
            return false;
        if (!is_reached && insn->traits & INSN_FILLER)
            continue;
        if (may_be_entered(finder, insn) || (insn != site && !can_move(insn)))
            return false;
        window->end = MAX(window->end, insn + 1);
    }
    return true;
}

bool window_before(struct window_finder *finder, const struct insn *site, struct window *window)
{
    const struct insn *earliest = site;
    while (earliest > listing_first(&finder->listing) && earliest[-1].addr >= finder->free_addr &&
           site->addr - earliest[-1].addr <= MAX_WINDOW_BYTES && can_move(earliest - 1) &&
           !listing_has_target(&finder->listing, earliest->addr))
        earliest--;
    for (int takes_several = 0; takes_several <= 1 && site->addr >= finder->free_addr;
         takes_several++) {
        for (ptrdiff_t back = 0; back <= site - earliest; back++) {
            *window = (struct window){ site - back, back ? site : site + 1 };
            if (takes_several ? make_room(finder, window, site)
                              : window->first->size_bytes >= JUMP_BYTES)
                return true;
        }
    }
    return false;
}

bool window_after(struct window_finder *finder, const struct insn *site, struct window *window)
{
    const struct insn *next = site + 1;
    *window = (struct window){ next, next + 1 };
    return finder->listing.is_function && next < listing_end(&finder->listing) &&
           next->addr >= finder->free_addr && can_move(next) && !may_be_entered(finder, next) &&
           make_room(finder, window, NULL);
}

void window_enter(struct plan *plan, const struct window_finder *finder, struct window window)
{
    struct code_change change = { window.first->addr, listing_bytes(&finder->listing, window.first),
                                  .size_bytes = JUMP_BYTES };
    emit_transfer(plan, change, OP_JUMP, plan_builder_offset(plan));
}

void window_copy(struct plan *plan, const struct window_finder *finder, const struct insn *insn)
{
    uint32_t field = emit_moved(plan, insn, listing_bytes(&finder->listing, insn));
    if (insn->traits & INSN_DIRECT)
        emit_aim_at_module(plan, field, insn->target);
}

void window_leave(struct plan *plan, struct window_finder *finder, struct window window)
{
    uint64_t rest = insn_end(window.end - 1);
    emit_aim_at_module(plan, emit_jump(plan, rest, 0), rest);
    finder->free_addr = window_end_addr(window);
}
