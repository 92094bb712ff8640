#include "decode/spin_insn.h"

#include "decode/aarch64/word.h"

/* The first row whose fixed bits match applies. Whatever matches none is work. */
static const struct {
    uint32_t mask, bits;
    enum spin_role role;
    enum insn_flow flow;
    uint8_t target_low, target_width; /* The field that holds a direct branch's distance. */
} forms[] = {
    { 0xffffffff, 0xd503203f, SPIN_ROLE_PAUSE, FLOW_NEXT, 0, 0 },      /* yield */
    { 0xffffffff, 0xd503205f, SPIN_ROLE_PAUSE, FLOW_NEXT, 0, 0 },      /* wfe */
    { 0xfffff0ff, 0xd50330df, SPIN_ROLE_PAUSE, FLOW_NEXT, 0, 0 },      /* isb */
    { 0xffc00000, 0xd5000000, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* Hints, barriers, mrs */
    { 0xfc000000, 0x14000000, SPIN_ROLE_TEST, FLOW_JUMP, 0, 26 },      /* b */
    { 0xfc000000, 0x94000000, SPIN_ROLE_TEST, FLOW_CALL, 0, 26 },      /* bl */
    { 0xff000000, 0x54000000, SPIN_ROLE_TEST, FLOW_BRANCH, 5, 19 },    /* b.cond */
    { 0x7e000000, 0x34000000, SPIN_ROLE_TEST, FLOW_BRANCH, 5, 19 },    /* cbz, cbnz */
    { 0x7e000000, 0x36000000, SPIN_ROLE_TEST, FLOW_BRANCH, 5, 14 },    /* tbz, tbnz */
    { 0xfffff000, 0xd65f0000, SPIN_ROLE_TEST, FLOW_RETURN, 0, 0 },     /* ret */
    { 0x3fa00000, 0x08a00000, SPIN_ROLE_ATOMIC, FLOW_NEXT, 0, 0 },     /* cas */
    { 0x3fc00000, 0x08000000, SPIN_ROLE_ATOMIC, FLOW_NEXT, 0, 0 },     /* stxr */
    { 0x3ffffc00, 0x38bfc000, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* ldapr */
    { 0x3f200c00, 0x38200000, SPIN_ROLE_ATOMIC, FLOW_NEXT, 0, 0 },     /* swp, ldadd and so on */
    { 0x0e400000, 0x08400000, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* Integer loads */
    { 0x3e800000, 0x38800000, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* Signed loads */
    { 0x0e0003e0, 0x080003e0, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* Stores through sp */
    { 0x1f000000, 0x10000000, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* adr, adrp */
    { 0x1f800000, 0x12800000, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* mov of a constant */
    { 0x7fe0ffe0, 0x2a0003e0, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* mov of a register */
    { 0x2c00001f, 0x2000001f, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* Immediate cmp, tst */
    { 0x3e00001f, 0x2a00001f, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* cmp, tst of registers */
    { 0x1fc00000, 0x1a800000, SPIN_ROLE_TEST, FLOW_NEXT, 0, 0 },       /* csel, cset */
    { 0x1c000000, 0x10000000, SPIN_ROLE_ARITHMETIC, FLOW_NEXT, 0, 0 }, /* With an immediate */
    { 0x1e000000, 0x0a000000, SPIN_ROLE_ARITHMETIC, FLOW_NEXT, 0, 0 }, /* With a register */
};

static void note_registers(struct spin_insn *insn, uint32_t word)
{
    uint32_t destination = 1U << word_field(word, 0, 5), base = 1U << word_field(word, 5, 5);
    bool accesses_memory = (word & 0x0a000000) == 0x08000000;
    bool has_index = (word & 0x3b200c00) == 0x38200800;
    bool writes_back = (word & 0x3b200400) == 0x38000400;
    bool adds_constant = (word & 0x1f000000) == 0x11000000;
    if (accesses_memory && base != 1U << WORD_SP)
        insn->addressing = base | (has_index ? 1U << word_field(word, 16, 5) : 0);
    if (writes_back || (adds_constant && destination == base))
        insn->advanced = base;
}

struct spin_insn spin_insn_decode(const uint8_t *bytes, size_t size_bytes, uint64_t addr)
{
    struct spin_insn insn = { .role = SPIN_ROLE_WORK, .size_bytes = WORD_BYTES };
    uint32_t word = size_bytes >= WORD_BYTES ? word_at(bytes) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if ((word & forms[i].mask) != forms[i].bits)
            continue;
        insn.role = forms[i].role;
        insn.flow = forms[i].flow;
        if (forms[i].target_width)
            insn.target = addr + WORD_BYTES * word_signed_field(word, forms[i].target_low,
                                                                forms[i].target_width);
        note_registers(&insn, word);
        break;
    }
    return insn;
}
