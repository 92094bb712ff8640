/* Finds the addresses of code that are stored in data, from the relocations and the exported
 * symbols. An executable at a fixed address has no relocations for them, so all of its data is
 * searched. */
#include "binary/elf/elf_symbols.h"
#include "decode/flow.h"

#include <gelf.h>
#include <string.h>

enum { SECTION_RELR = 19, WORD_BYTES = 8 };

struct finder {
    struct flow *flow;
    uint64_t last_addr, last_value;
};

static uint64_t word_in(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Whether `value`, stored at `addr`, is the abort address in a struct rseq_cs. That struct is
 * aligned to 32 bytes, and the kernel requires glibc's signature before the abort handler. */
static bool is_abort_address(struct binary *binary, uint64_t addr, uint64_t value)
{
    enum { RSEQ_CS_BYTES = 32, ABORT_OFFSET = 24 };
    static const uint8_t signature[] = { 0x53, 0x30, 0x05, 0x53 };
    size_t size_bytes = 0;
    const uint8_t *before = addr % RSEQ_CS_BYTES == ABORT_OFFSET
                                ? binary_bytes_at(binary, value - sizeof signature, &size_bytes)
                                : NULL;
    return size_bytes >= sizeof signature && memcmp(before, signature, sizeof signature) == 0;
}

/* Records that the word at `addr` holds `value`. */
static void note_pointer(struct finder *finder, uint64_t addr, uint64_t value)
{
    struct piece *piece = flow_piece_at(finder->flow, value);
    flow_mark(finder->flow, value, MARK_POINTER);
    if (piece && piece->addr == value && addr <= INT32_MAX)
        g_array_append_vals(finder->flow->pointers, &(struct stored_pointer){ addr, value }, 1);
    /* If the entry of a function is stored next to one of its labels, both are in a jump table. */
    if (piece && addr == finder->last_addr + WORD_BYTES && value != finder->last_value &&
        MIN(value, finder->last_value) == piece->addr && finder->last_value < piece->end)
        piece->loops_indirectly = true;
    /* The start of a function followed by its end suggests a template that the program copies. */
    struct piece *ended = piece ? NULL : flow_piece_at(finder->flow, value - 1);
    if (ended && addr == finder->last_addr + WORD_BYTES && finder->last_value == ended->addr)
        ended->is_read = true;
    /* The start of a restartable sequence is stored two words before its abort address. */
    if (addr == finder->last_addr + 2 * WORD_BYTES &&
        is_abort_address(finder->flow->binary, addr, value)) {
        struct piece *started = flow_piece_at(finder->flow, finder->last_value);
        if (started && started->addr == finder->last_value)
            started->is_restartable = true;
    }
    finder->last_addr = addr;
    finder->last_value = value;
}

static void note_relocation(struct finder *finder, const Elf64_Rela *rela)
{
    const struct symbol_table *table = symbol_table_dynamic(finder->flow->binary);
    size_t index = ELF64_R_SYM(rela->r_info), type = ELF64_R_TYPE(rela->r_info);
    if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE)
        note_pointer(finder, rela->r_offset, rela->r_addend);
    const char *name = symbol_table_name(table, index);
    if (name && (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT))
        g_hash_table_insert(finder->flow->imports, GSIZE_TO_POINTER(rela->r_offset), (char *)name);
    if (!name || table->entries[index].st_shndx == SHN_UNDEF)
        return;
    const unaligned_symbol *symbol = &table->entries[index];
    if (type == R_X86_64_64)
        note_pointer(finder, rela->r_offset, symbol->st_value + rela->r_addend);
    if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
        ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) {
        struct own_slot slot = { name, symbol->st_value };
        g_hash_table_insert(finder->flow->own_slots, GSIZE_TO_POINTER(rela->r_offset),
                            g_memdup2(&slot, sizeof slot));
    }
}

static void note_word_at(struct finder *finder, uint64_t addr)
{
    size_t size_bytes = 0;
    const uint8_t *bytes = binary_bytes_at(finder->flow->binary, addr, &size_bytes);
    if (bytes && size_bytes >= WORD_BYTES)
        note_pointer(finder, addr, word_in(bytes));
}

/* Reads a RELR section. An even entry is the address of a pointer, and an odd entry is a bitmap of
 * the 63 words that come next. */
static void read_packed_relocations(struct finder *finder, const uint8_t *bytes, size_t size_bytes)
{
    uint64_t addr = 0;
    for (size_t at = 0; at + WORD_BYTES <= size_bytes; at += WORD_BYTES) {
        uint64_t entry = word_in(bytes + at);
        if (!(entry & 1)) {
            note_word_at(finder, entry);
            addr = entry + WORD_BYTES;
            continue;
        }
        for (int bit = 1; bit < 64; bit++, addr += WORD_BYTES)
            if (entry >> bit & 1)
                note_word_at(finder, addr);
    }
}

/* Without relocations, any aligned word may be a pointer. An unaligned word, as in a packed struct,
 * counts only if it points to the start of a function. */
static void read_words(struct finder *finder, const Elf64_Shdr *header, const uint8_t *bytes)
{
    const struct flow *flow = finder->flow;
    size_t step = header->sh_flags & SHF_EXECINSTR ? WORD_BYTES : 1;
    uint64_t start = flow->start, code_bytes = flow->end - start, size_bytes = header->sh_size;
    for (size_t at = 0; at + WORD_BYTES <= size_bytes; at += step) {
        uint64_t value = word_in(bytes + at);
        if (G_LIKELY(value - start >= code_bytes))
            continue;
        uint64_t addr = header->sh_addr + at;
        const struct piece *piece = flow_piece_at(flow, value);
        if (addr % WORD_BYTES == 0 || (piece && piece->addr == value))
            note_pointer(finder, addr, value);
    }
}

static bool may_hold_pointers(const Elf64_Shdr *header)
{
    return header->sh_type != SHT_DYNSYM && header->sh_type != SHT_STRTAB &&
           header->sh_type != SHT_GNU_HASH;
}

static int compare_pointers(const void *first, const void *second)
{
    const struct stored_pointer *a = first, *b = second;
    return (a->addr > b->addr) - (a->addr < b->addr);
}

const struct stored_pointer *flow_pointer_from(const struct flow *flow, uint64_t addr)
{
    const struct stored_pointer *all = (const struct stored_pointer *)flow->pointers->data;
    size_t low = 0;
    for (size_t high = flow->pointers->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (all[middle].addr < addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low < flow->pointers->len ? &all[low] : NULL;
}

uint64_t flow_table_taken(const struct flow *flow, const struct insn *insn)
{
    enum { MAX_FIELD_OFFSET = 32 };
    uint64_t addr = insn->traits & INSN_PC_RELATIVE ? insn->target
                    : flow->is_fixed_address        ? insn->immediate
                                                    : 0;
    const struct stored_pointer *next = addr ? flow_pointer_from(flow, addr) : NULL;
    return next && next->addr - addr <= MAX_FIELD_OFFSET ? addr : 0;
}

void flow_find_pointers(struct flow *flow)
{
    struct finder finder = { .flow = flow };
    GElf_Ehdr file;
    flow->is_fixed_address = gelf_getehdr(binary_elf(flow->binary), &file)->e_type == ET_EXEC;
    const struct symbol_table *exports = symbol_table_dynamic(flow->binary);
    for (size_t i = 0; i < exports->count; i++)
        if (ELF64_ST_TYPE(exports->entries[i].st_info) != STT_TLS)
            flow_mark(flow, exports->entries[i].st_value, MARK_POINTER);

    Elf64_Shdr header;
    const uint8_t *bytes = NULL;
    for (Elf_Scn *at = NULL; (at = flow_next_section(flow->binary, at, &header, &bytes));) {
        Elf64_Rela rela;
        if (header.sh_type == SHT_RELA)
            for (size_t i = 0; i < header.sh_size / sizeof rela; i++)
                note_relocation(&finder, memcpy(&rela, bytes + i * sizeof rela, sizeof rela));
        else if (header.sh_type == SECTION_RELR)
            read_packed_relocations(&finder, bytes, header.sh_size);
        else if (header.sh_type == SHT_DYNAMIC ||
                 (flow->is_fixed_address && may_hold_pointers(&header)))
            read_words(&finder, &header, bytes);
    }
    g_array_sort(flow->pointers, compare_pointers);
}
