/* Parses a probe's argument in AT&T syntax. Each take function advances `*text` past what it has
 * recognised, and returns false if the text is malformed. */
#include "decode/operand.h"

#include "binary/elf/elf_symbols.h"

#include <string.h>

enum { REGISTERS = 16, RSP = 4, RIP = 0xfe };

static bool is_numbered(const char *name, int number)
{
    for (const char *suffix = "dwb";; suffix++) {
        g_autofree char *spelt = g_strdup_printf("r%d%.1s", number, suffix);
        if (g_str_equal(name, spelt) || !*suffix)
            return g_str_equal(name, spelt);
    }
}

static bool register_named(const char *name, uint8_t *number, uint8_t *shift_bits)
{
    static const char *const legacy_names[][6] = {
        { "rax", "eax", "ax", "al", "ah" }, { "rcx", "ecx", "cx", "cl", "ch" },
        { "rdx", "edx", "dx", "dl", "dh" }, { "rbx", "ebx", "bx", "bl", "bh" },
        { "rsp", "esp", "sp", "spl" },      { "rbp", "ebp", "bp", "bpl" },
        { "rsi", "esi", "si", "sil" },      { "rdi", "edi", "di", "dil" },
    };
    for (unsigned i = 0; i < REGISTERS; i++) {
        g_autofree char *vector = g_strdup_printf("xmm%u", i);
        bool is_vector = g_str_equal(name, vector);
        if (is_vector || (i < G_N_ELEMENTS(legacy_names) ? g_strv_contains(legacy_names[i], name)
                                                         : is_numbered(name, i))) {
            *number = is_vector ? OPERAND_FIRST_VECTOR + i : i;
            *shift_bits = g_str_has_suffix(name, "h") ? 8 : 0;
            return true;
        }
    }
    *number = RIP;
    return g_str_equal(name, "rip");
}

/* Takes "%name", if it comes next. */
static bool take_register(const char **text, uint8_t *number, uint8_t *shift_bits)
{
    if (**text != '%')
        return true;
    size_t length = strspn(++*text, "abcdefghijklmnopqrstuvwxyz0123456789");
    g_autofree char *name = g_strndup(*text, length);
    *text += length;
    return register_named(name, number, shift_bits);
}

/* Returns the address of the symbol `name`. Returns 0 if there is none or it is ambiguous, as when
 * static variables of different files share a name. */
static uint64_t symbol_addr(struct binary *binary, const char *name)
{
    struct binary *debug = binary_debug_file(binary);
    const struct symbol_table tables[] = { symbol_table_full(debug ? debug : binary),
                                           *symbol_table_dynamic(binary) };
    uint64_t addr = 0;
    for (const struct symbol_table *table = tables; table < tables + 2; table++) {
        for (size_t i = 0; i < table->count; i++) {
            if (table->entries[i].st_shndx == SHN_UNDEF ||
                g_strcmp0(symbol_table_name(table, i), name) != 0)
                continue;
            if (addr && addr != table->entries[i].st_value)
                return 0;
            addr = table->entries[i].st_value;
        }
    }
    return addr;
}

/* Takes a sum of numbers and at most one symbol, such as "table+8" or "-16". */
static bool take_offset(struct binary *binary, const char **text, uint64_t *offset,
                        bool *is_in_module)
{
    while (**text && **text != '(') {
        bool is_negative = **text == '-';
        *text += is_negative || **text == '+';
        size_t length = strcspn(*text, "+-(");
        g_autofree char *term = g_strndup(*text, length);
        *text += length;
        char *end = NULL;
        uint64_t value = g_ascii_strtoull(term, &end, 0);
        if (*end || !length) {
            if (is_negative || *is_in_module || !(value = symbol_addr(binary, term)))
                return false;
            *is_in_module = true;
        }
        *offset += is_negative ? -value : value;
    }
    return true;
}

/* Takes "(%base,%index,scale)", of which any part may be missing. */
static bool take_registers(const char **text, struct operand *operand)
{
    uint8_t no_shift = 0;
    if (**text != '(')
        return true;
    ++*text;
    if (!take_register(text, &operand->base, &no_shift))
        return false;
    *text += **text == ',';
    if (!take_register(text, &operand->index, &no_shift))
        return false;
    if (**text == ',' && g_ascii_isdigit((*text)[1])) {
        operand->scale = (uint8_t)g_ascii_digit_value((*text)[1]);
        *text += 2;
    }
    return *(*text)++ == ')' && operand->index != RIP;
}

static enum operand_kind parse(struct binary *binary, const char *text, struct operand *operand,
                               bool *is_in_module)
{
    if (*text == '%')
        return take_register(&text, &operand->base, &operand->shift_bits) && !*text &&
                       operand->base != RIP
                   ? OPERAND_VALUE
                   : OPERAND_UNKNOWN;
    bool is_constant = *text == '$';
    text += is_constant;
    if (!*text || !take_offset(binary, &text, &operand->offset, is_in_module) ||
        (!is_constant && !take_registers(&text, operand)) || *text ||
        (operand->base == RIP && !*is_in_module))
        return OPERAND_UNKNOWN;
    if (operand->base == RIP)
        operand->base = OPERAND_NO_REGISTER;
    return is_constant ? OPERAND_VALUE : OPERAND_IN_MEMORY;
}

void operand_locate(struct binary *binary, const char *text, struct operand *operand,
                    bool *is_in_module)
{
    operand->kind = parse(binary, text, operand, is_in_module);
    operand->is_safe = operand->base == RSP && operand->index == OPERAND_NO_REGISTER &&
                       !*is_in_module &&
                       operand->offset + DETOUR_RED_ZONE_BYTES < OPERAND_NEAR_STACK_BYTES;
}
