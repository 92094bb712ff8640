/* Decides which bytes between functions are padding, and so may be overwritten by a patch.
 *
 * Looking like padding is not enough, because assembly may keep a table of 0x90 or 0xcc bytes among
 * its functions. The scan has found the gaps that hold only filler and that control cannot run
 * into. Such a gap is kept as padding only if alignment explains its length, no symbol covers or
 * labels any of it, and no code or data refers to any of it. */
#include "binary/elf/elf_symbols.h"
#include "decode/flow.h"

static void mark_symbols(struct flow *flow, struct symbol_table table)
{
    for (const unaligned_symbol *symbol = table.entries; symbol < table.entries + table.count;
         symbol++) {
        int type = ELF64_ST_TYPE(symbol->st_info);
        uint64_t addr = symbol->st_value;
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || addr < flow->start ||
            addr >= flow->end)
            continue;
        /* A variable may also lie inside the bounds of a function, after its last instruction. */
        if (type != STT_OBJECT && (type != STT_NOTYPE || flow_piece_at(flow, addr)))
            continue;
        uint64_t end = addr + CLAMP(symbol->st_size, 1, flow->end - addr);
        for (; addr < end; addr++)
            flow_mark(flow, addr, MARK_TARGET | MARK_FIXED);
    }
}

/* A tool pads up to the next multiple of an alignment, which is never more than the section's. */
static bool is_explained_by_alignment(uint64_t addr, uint64_t end, uint64_t section_alignment)
{
    return end - addr < MIN(end & -end, section_alignment);
}

static bool is_referred_to(const struct flow *flow, uint64_t addr, uint64_t end)
{
    while (addr < end && !flow_marks(flow, addr))
        addr++;
    return addr < end;
}

void flow_prove_padding(struct flow *flow)
{
    struct binary *debug_file = binary_debug_file(flow->binary);
    mark_symbols(flow, symbol_table_full(flow->binary));
    mark_symbols(flow, *symbol_table_dynamic(flow->binary));
    if (debug_file)
        mark_symbols(flow, symbol_table_full(debug_file));

    Elf64_Shdr header;
    const uint8_t *bytes = NULL;
    for (Elf_Scn *at = NULL; (at = flow_next_section(flow->binary, at, &header, &bytes));) {
        if (!(header.sh_flags & SHF_EXECINSTR))
            continue;
        for (struct piece *piece = flow_piece_from(flow, header.sh_addr);
             piece < flow->pieces + flow->piece_count &&
             piece->addr < header.sh_addr + header.sh_size;
             piece++)
            if (!is_explained_by_alignment(piece->end, piece->padded_end, header.sh_addralign) ||
                is_referred_to(flow, piece->end, piece->padded_end))
                piece->padded_end = piece->end;
    }
}
