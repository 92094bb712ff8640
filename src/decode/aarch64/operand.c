/* Parses a probe's argument on AArch64. It is a register, a number, "[register]" or "[register,
 * number]". Each take function advances `*text` past what it has recognised. */
#include "decode/operand.h"

#include "decode/aarch64/word.h"

#include <string.h>

static bool take(const char **text, const char *word)
{
    bool matches = g_str_has_prefix(*text, word);
    *text += matches ? strlen(word) : 0;
    return matches;
}

static bool take_number(const char **text, uint64_t *number)
{
    take(text, "#");
    const char *start = *text;
    *number = g_ascii_strtoull(start, (char **)text, 0);
    return *text != start;
}

static bool take_register(const char **text, uint8_t *number)
{
    if (take(text, "xzr") || take(text, "wzr"))
        return true;
    if (take(text, "sp")) {
        *number = WORD_SP;
        return true;
    }
    char kind = **text;
    if (!kind || !strchr("xwvds", kind) || !g_ascii_isdigit((*text)[1]))
        return false;
    uint64_t index = g_ascii_strtoull(*text + 1, (char **)text, 10);
    bool is_general = kind == 'x' || kind == 'w';
    *number = (uint8_t)(is_general ? index : OPERAND_FIRST_VECTOR + index);
    return index < (is_general ? WORD_SP : OPERAND_FIRST_VECTOR);
}

void operand_locate(G_GNUC_UNUSED struct binary *binary, const char *text, struct operand *operand,
                    G_GNUC_UNUSED bool *is_in_module)
{
    bool is_in_memory = take(&text, "[");
    bool is_parsed = g_ascii_isalpha(*text) ? take_register(&text, &operand->base)
                                            : !is_in_memory && take_number(&text, &operand->offset);
    if (is_parsed && is_in_memory)
        is_parsed =
            (!take(&text, ", ") || take_number(&text, &operand->offset)) && take(&text, "]");
    if (is_parsed && !*text)
        operand->kind = is_in_memory ? OPERAND_IN_MEMORY : OPERAND_VALUE;
    operand->is_safe = operand->base == WORD_SP && operand->offset < OPERAND_NEAR_STACK_BYTES;
}
