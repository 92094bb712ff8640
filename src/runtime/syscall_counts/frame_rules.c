/* .eh_frame_hdr is a sorted table that leads from an address to its function's FDE (frame
 * description entry). The FDE and its CIE (common information entry) each hold a program, which
 * changes the rule step by step from the function's start. See section 6.4 of DWARF 4. */
#include "runtime/syscall_counts/frame_rules.h"

#include "runtime/runtime.h"

#include <string.h>

enum { MAX_INDEXES = 1024, MAX_REMEMBERED = 4 };
enum { DWARF_BP = 6, DWARF_SP = 7, DWARF_RETURN_ADDR = 16, WORD_BYTES = 8 };

static struct frame_index indexes[MAX_INDEXES];
static _Atomic uint32_t index_count;

void frame_rules_add_index(const struct frame_index *index)
{
    for (uint32_t i = 0; i < index_count; i++)
        if (memcmp(&indexes[i], index, sizeof *index) == 0)
            return;
    if (index_count == MAX_INDEXES)
        return;
    indexes[index_count] = *index;
    index_count++;
}

/* An index is never removed, since its module may be loaded again without the recorder's help. */
static bool is_loaded(const struct frame_index *index)
{
    const void *head = (void *)index->addr;
    return !runtime.has_unloaded ||
           (!runtime.is_sandboxed && runtime_can_read(head, sizeof index->head) &&
            memcmp(head, index->head, sizeof index->head) == 0);
}

const struct frame_index *frame_rules_find_index(uint64_t addr)
{
    for (const struct frame_index *index = indexes + index_count; index-- > indexes;)
        if (addr >= index->start && addr < index->end && is_loaded(index))
            return index;
    return NULL;
}

static int32_t int32_at(const uint8_t *bytes)
{
    typedef int32_t __attribute__((aligned(1), may_alias)) unaligned_int32;
    return *(const unaligned_int32 *)bytes;
}

/* The bytes of a CIE or an FDE that have not been read yet. Beyond the end, it reads zeros. */
struct cursor {
    const uint8_t *next, *end;
};

static struct cursor entry_at(const uint8_t *entry)
{
    int32_t size_bytes = int32_at(entry);
    return (struct cursor){ entry + 4, entry + 4 + (size_bytes > 0 ? size_bytes : 0) };
}

static uint64_t read_fixed(struct cursor *cursor, unsigned size_bytes)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size_bytes && cursor->next < cursor->end; i++)
        value |= (uint64_t)*cursor->next++ << 8 * i;
    return value;
}

static int64_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0;
    unsigned shift = 0;
    do {
        byte = read_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 56);
    return (int64_t)(is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value);
}

static void skip_block(struct cursor *cursor)
{
    int64_t size_bytes = read_leb128(cursor, false);
    cursor->next =
        size_bytes < cursor->end - cursor->next ? cursor->next + size_bytes : cursor->end;
}

/* Returns the FDE of the last function that starts at or before `addr`, or NULL. */
static const uint8_t *search_index(const struct frame_index *index, uint64_t addr, uint64_t *start)
{
    enum { COUNT_OFFSET = 8, ROWS_OFFSET = 12, ROW_BYTES = 8 };
    const uint8_t *base = (void *)index->addr, *found = NULL;
    for (uint64_t low = 0, high = (uint32_t)int32_at(base + COUNT_OFFSET); low < high;) {
        uint64_t middle = (low + high) / 2;
        const uint8_t *row = base + ROWS_OFFSET + middle * ROW_BYTES;
        if (index->addr + int32_at(row) <= addr) {
            *start = index->addr + int32_at(row);
            found = base + int32_at(row + 4);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

enum { UNCHANGED = 0, ELSEWHERE = 1 }; /* A register is otherwise saved at a negative offset. */

struct row {
    int32_t base_register, end_offset, bp_offset, return_offset;
};

struct machine {
    struct row row, initial, remembered[MAX_REMEMBERED];
    unsigned remembered_count;
    uint64_t addr; /* The row is that of the code from here on. */
};

static void set_saved(struct machine *machine, int64_t number, int64_t offset)
{
    if (number == DWARF_BP)
        machine->row.bp_offset = (int32_t)offset;
    else if (number == DWARF_RETURN_ADDR)
        machine->row.return_offset = (int32_t)offset;
}

static void restore_saved(struct machine *machine, int64_t number)
{
    set_saved(machine, number,
              number == DWARF_BP ? machine->initial.bp_offset : machine->initial.return_offset);
}

/* The operations' numbers. The first three hold an operand in their low six bits. */
enum {
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_NOP = 0,
    CFA_ADVANCE_LOC1 = 2,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_UNDEFINED = 7,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_GNU_ARGS_SIZE = 0x2e,
};

/* Runs one operation. Returns false for one that is not plain. */
static bool step(struct machine *machine, struct cursor *program)
{
    unsigned byte = (unsigned)read_fixed(program, 1), operand = byte & 0x3f;
    switch (byte & 0xc0 ? byte & 0xc0 : byte) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE_LOC:
        machine->addr += operand;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->addr += read_fixed(program, 1U << (byte - CFA_ADVANCE_LOC1));
        return true;
    case CFA_OFFSET:
        set_saved(machine, operand, -WORD_BYTES * read_leb128(program, false));
        return true;
    case CFA_RESTORE:
        restore_saved(machine, operand);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_saved(machine, read_leb128(program, false),
                  byte == CFA_SAME_VALUE ? UNCHANGED : ELSEWHERE);
        return true;
    case CFA_REGISTER:
        set_saved(machine, read_leb128(program, false), ELSEWHERE);
        read_leb128(program, false);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA:
        machine->row.base_register = (int32_t)read_leb128(program, false);
        machine->row.end_offset = (int32_t)read_leb128(program, false);
        return true;
    case CFA_DEF_CFA_REGISTER:
        machine->row.base_register = (int32_t)read_leb128(program, false);
        return true;
    case CFA_DEF_CFA_OFFSET:
        machine->row.end_offset = (int32_t)read_leb128(program, false);
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_leb128(program, false);
        return true;
    default:
        return false;
    }
}

static bool run_until(struct machine *machine, struct cursor program, uint64_t addr)
{
    while (program.next < program.end && machine->addr <= addr)
        if (!step(machine, &program))
            return false;
    return true;
}

/* Moves the cursor to the CIE's program. Returns false unless the CIE is of the usual kind. */
static bool skip_cie_header(struct cursor *cie)
{
    enum { ID_AND_VERSION_BYTES = 5 };
    read_fixed(cie, ID_AND_VERSION_BYTES);
    if (read_fixed(cie, 1) != 'z')
        return false;
    for (uint64_t letter; (letter = read_fixed(cie, 1));)
        if (letter == 'S') /* A signal's frame. */
            return false;
    int64_t code_unit = read_leb128(cie, false), data_unit = read_leb128(cie, true);
    bool is_usual =
        code_unit == 1 && data_unit == -WORD_BYTES && read_fixed(cie, 1) == DWARF_RETURN_ADDR;
    skip_block(cie);
    return is_usual;
}

static bool is_plain(const struct row *row)
{
    return (row->base_register == DWARF_SP || row->base_register == DWARF_BP) &&
           row->return_offset == -WORD_BYTES && row->bp_offset <= 0 && row->bp_offset >= INT16_MIN;
}

struct frame_rule frame_rules_at(const struct frame_index *index, uint64_t addr)
{
    const struct frame_rule none = { 0 };
    struct machine machine = { 0 };
    const uint8_t *entry = search_index(index, addr, &machine.addr);
    if (!entry)
        return none;
    struct cursor fde = entry_at(entry);
    const uint8_t *cie_field = fde.next, *start_field = fde.next + 4;
    uint64_t cie_distance = read_fixed(&fde, 4);
    /* If the start is not given as a 32-bit distance, the fields lie elsewhere. */
    uint64_t start = (uint64_t)start_field + (int32_t)read_fixed(&fde, 4);
    if (start != machine.addr || addr - start >= read_fixed(&fde, 4))
        return none;
    skip_block(&fde);

    struct cursor cie = entry_at(cie_field - cie_distance);
    if (!skip_cie_header(&cie) || !run_until(&machine, cie, addr))
        return none;
    machine.initial = machine.row;
    if (!run_until(&machine, fde, addr) || !is_plain(&machine.row))
        return none;
    return (struct frame_rule){ .end_offset = machine.row.end_offset,
                                .bp_offset = (int16_t)machine.row.bp_offset,
                                .is_bp_based = machine.row.base_register == DWARF_BP };
}
