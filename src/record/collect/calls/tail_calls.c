#include "record/collect/calls/tail_calls.h"

#include "decode/prologue.h"

enum { MAX_PIECES = 32 };

struct search {
    struct binary *binary;
    uint64_t callee_addr;
    /* The search starts at the callee itself, so only a direct jump back to it counts. */
    bool starts_at_callee;
    const struct symbol *pieces[MAX_PIECES];
    unsigned piece_count;
    struct tail_callers found;
};

static void suspect(struct search *search, const struct symbol *piece)
{
    uint64_t addr = piece->owner ? piece->owner->addr : piece->addr;
    if (search->found.addr != addr)
        search->found = (struct tail_callers){ MIN(search->found.count + 1, 2), addr };
}

static bool add_piece(struct search *search, const struct symbol *piece)
{
    for (unsigned i = 0; i < search->piece_count; i++)
        if (search->pieces[i] == piece)
            return true;
    if (search->piece_count == MAX_PIECES)
        return false;
    search->pieces[search->piece_count++] = piece;
    return true;
}

static bool follow(struct search *search, const struct symbol *from, uint64_t target)
{
    const struct symbol *to = target ? symtab_at(symtab_of(search->binary), target) : NULL;
    bool is_unknown_target = !to || to->is_plt;
    if (is_unknown_target ? !search->starts_at_callee : target == search->callee_addr)
        suspect(search, from);
    return is_unknown_target || target == search->callee_addr || add_piece(search, to);
}

static bool read_piece(struct search *search, const struct symbol *piece)
{
    size_t size_bytes = 0;
    const uint8_t *code = binary_bytes_at(search->binary, piece->addr, &size_bytes);
    struct prologue_instruction step;
    for (uint64_t at = 0; at < piece->size_bytes; at += step.size_bytes)
        if (!code || !prologue_decode(code + at, size_bytes - at, piece->addr + at, &step) ||
            (step.effect == PROLOGUE_JUMP && !follow(search, piece, step.value)))
            return false;
    return true;
}

struct tail_callers tail_callers_find(struct binary *binary, const struct symbol *first,
                                      uint64_t callee_addr)
{
    struct search search = { .binary = binary,
                             .callee_addr = callee_addr,
                             .starts_at_callee = first->addr == callee_addr,
                             .pieces = { first },
                             .piece_count = 1 };
    for (unsigned i = 0; i < search.piece_count && search.found.count < 2; i++)
        if (!read_piece(&search, search.pieces[i]))
            search.found.count = 2;
    return search.found;
}
