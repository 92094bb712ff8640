#include "unwind/outline.h"

enum { MAX_CALL_BYTES = 8 }; /* This ignores prefixes, since a call still decodes without them. */

enum { PROBE_BYTES = 4096 }; /* Stack clash protection grows a frame by this much, in a loop. */

struct reader {
    struct outline *outline;
    bool is_in_prologue;
};

/* Updates the frame's size for one instruction. The prologue is taken to save each register at most
 * once, and to end when it has grown the stack. */
static void note_frame(struct reader *reader, const struct prologue_instruction *instruction,
                       uint64_t next_addr)
{
    struct outline *outline = reader->outline;
    uint64_t bytes = instruction->value;
    bool is_first_save = false;
    switch (instruction->effect) {
    case PROLOGUE_SET_FP:
        if (outline->sets_fp)
            return;
        outline->sets_fp = reader->is_in_prologue = true;
        outline->is_unbounded = false;
        outline->upper_bytes = outline->fixed_bytes + outline->extra_bytes - bytes;
        outline->extra_bytes = 0;
        outline->fixed_bytes = bytes;
        outline->body_addr = next_addr;
        return;
    case PROLOGUE_SAVE:
        is_first_save = !(outline->saved >> instruction->value & 1);
        outline->saved |= UINT64_C(1) << instruction->value;
        bytes = sizeof(uint64_t);
        /* fall through */
    case PROLOGUE_GROW:
        if (reader->is_in_prologue) {
            outline->fixed_bytes += bytes;
            outline->body_addr = next_addr;
        } else {
            outline->extra_bytes += bytes;
        }
        outline->is_unbounded |= bytes == PROBE_BYTES;
        reader->is_in_prologue &= is_first_save;
        return;
    case PROLOGUE_GROW_UNKNOWN:
        outline->is_unbounded = true;
        return;
    case PROLOGUE_CALL:
    case PROLOGUE_JUMP:
    case PROLOGUE_RETURN:
        outline->calls |= instruction->effect == PROLOGUE_CALL;
        reader->is_in_prologue = false;
        return;
    default:
        return;
    }
}

static void note_target(struct outline *outline, struct binary *binary,
                        const struct symbol *function,
                        const struct prologue_instruction *instruction)
{
    uint64_t target = instruction->value;
    if (target - function->addr < function->size_bytes)
        return;
    if (instruction->effect == PROLOGUE_JUMP && target == 0)
        outline->jumps_indirectly = true;
    else if (instruction->effect == PROLOGUE_JUMP)
        g_array_append_val(outline->exits, target);
    else if (instruction->effect == PROLOGUE_ADDRESS && outline->code_pointer == 0 &&
             symtab_at(symtab_of(binary), target))
        outline->code_pointer = target;
}

struct outline *outline_new(struct binary *binary, const struct symbol *function)
{
    struct outline *outline = g_new0(struct outline, 1);
    outline->exits = g_array_new(false, false, sizeof(uint64_t));
    struct reader reader = { outline, .is_in_prologue = true };
    struct prologue_instruction instruction;
    for (uint64_t addr = function->addr; addr - function->addr < function->size_bytes;) {
        if (!outline_instruction_at(binary, addr, &instruction)) {
            /* We must assume the worst. */
            outline->is_unbounded = outline->jumps_indirectly = true;
            break;
        }
        addr += instruction.size_bytes;
        note_frame(&reader, &instruction, addr);
        note_target(outline, binary, function, &instruction);
    }
    return outline;
}

void outline_free(struct outline *outline)
{
    g_array_unref(outline->exits);
    g_free(outline);
}

const struct symbol *outline_function_at(struct binary *binary, uint64_t addr)
{
    const struct symbol *symbol = symtab_at(symtab_of(binary), addr);
    return symbol && symbol->owner ? symbol->owner : symbol;
}

bool outline_instruction_at(struct binary *binary, uint64_t addr,
                            struct prologue_instruction *instruction)
{
    size_t size_bytes = 0;
    const uint8_t *code = binary_bytes_at(binary, addr, &size_bytes);
    return code && prologue_decode(code, size_bytes, addr, instruction);
}

bool outline_call_before(struct binary *binary, uint64_t return_addr, uint64_t *target)
{
    /* Try each possible length. The tail of a direct call may also decode as an indirect one, so a
     * direct call is preferred. */
    bool found = false;
    *target = 0;
    for (size_t size_bytes = 2; size_bytes <= MAX_CALL_BYTES && *target == 0; size_bytes++) {
        struct prologue_instruction call;
        if (outline_instruction_at(binary, return_addr - size_bytes, &call) &&
            call.size_bytes == size_bytes && call.effect == PROLOGUE_CALL &&
            (call.value == 0 || binary_code_size_at(binary, call.value) > 0)) {
            found = true;
            *target = call.value;
        }
    }
    return found;
}
