#include "statics/jvm/java_text.h"

#include <string.h>

enum { MAX_ARGUMENT_SLOTS = 255, MAX_TYPE_DEPTH = 64 };

/* Decodes one UTF-16 code unit from one to three bytes. Returns -1 at the end of the bytes, or if
 * they are malformed. */
static int32_t next_unit(const uint8_t **at, const uint8_t *end)
{
    uint8_t lead = *at < end ? *(*at)++ : 0;
    if (lead == 0 || (lead & 0xc0) == 0x80 || lead >= 0xf0)
        return -1;
    int more = (lead >= 0xc0) + (lead >= 0xe0);
    int32_t unit = more ? lead & (0x3f >> more) : lead;
    for (; more; more--) {
        if (*at == end || (**at & 0xc0) != 0x80)
            return -1;
        unit = unit << 6 | (*(*at)++ & 0x3f);
    }
    return unit;
}

bool java_text_decode(const uint8_t *bytes, size_t size_bytes, GString *text)
{
    g_string_truncate(text, 0);
    for (const uint8_t *at = bytes, *end = bytes + size_bytes; at < end;) {
        int32_t unit = next_unit(&at, end);
        if (unit < 0)
            return false;
        const uint8_t *after_pair = at;
        int32_t low = (unit & 0xfc00) == 0xd800 ? next_unit(&after_pair, end) : 0;
        if ((low & 0xfc00) == 0xdc00) {
            g_string_append_unichar(text, 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff)));
            at = after_pair;
        } else if (unit == 0 || (unit & 0xf800) == 0xd800) {
            g_string_append_printf(text, "\\u%04x", (unsigned)unit);
        } else if (unit < 0x80) {
            g_string_append_c(text, (char)unit);
        } else {
            g_string_append_unichar(text, unit);
        }
    }
    return true;
}

static const char *primitive_name(char letter)
{
    static const char *const names[] = {
        ['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
        ['I'] = "int",  ['J'] = "long", ['S'] = "short",  ['Z'] = "boolean",
    };
    return (uint8_t)letter < G_N_ELEMENTS(names) ? names[(uint8_t)letter] : NULL;
}

/* Skips one type in a descriptor. Returns how many stack slots it takes, or 0 if it is malformed.
 */
static unsigned pass_type(const char **at)
{
    const char *element = *at + strspn(*at, "[");
    const char *last = *element == 'L'            ? strchr(element, ';')
                       : primitive_name(*element) ? element
                                                  : NULL;
    if (!last)
        return 0;
    unsigned slots = **at == 'J' || **at == 'D' ? 2 : 1;
    *at = last + 1;
    return slots;
}

struct java_descriptor java_text_measure(const char *text)
{
    if (*text != '(') {
        unsigned slots = pass_type(&text);
        return (struct java_descriptor){ .is_field = slots && !*text, .value_slots = slots };
    }
    unsigned arguments = 0;
    text++;
    for (unsigned slots = 0; (slots = pass_type(&text));)
        arguments += slots;
    if (*text++ != ')' || arguments > MAX_ARGUMENT_SLOTS)
        return (struct java_descriptor){ 0 };
    unsigned slots = pass_type(&text);
    return (struct java_descriptor){ .is_method = strcmp(text, slots ? "" : "V") == 0,
                                     .argument_slots = arguments,
                                     .value_slots = slots };
}

char *java_text_class(const char *name)
{
    return g_strdelimit(g_strdup(name), "/", '.');
}

static bool spell_type(const char **at, GString *text, unsigned depth);

static bool spell_arguments(const char **at, GString *text, unsigned depth)
{
    for (const char *separator = "<"; **at != '>'; separator = ", ") {
        char bound = **at;
        g_string_append(text, separator);
        if (bound == '*' || bound == '+' || bound == '-') {
            g_string_append(text, bound == '*' ? "?" : bound == '+' ? "? extends " : "? super ");
            ++*at;
        }
        if (bound != '*' && !spell_type(at, text, depth + 1))
            return false;
    }
    ++*at;
    g_string_append_c(text, '>');
    return true;
}

static bool spell_type(const char **at, GString *text, unsigned depth)
{
    size_t dimensions = strspn(*at, "[");
    char letter = (*at)[dimensions];
    *at += dimensions + 1;
    if (primitive_name(letter)) {
        g_string_append(text, primitive_name(letter));
    } else if (letter == 'L' && depth < MAX_TYPE_DEPTH) {
        for (char c = 0; (c = *(*at)++) != ';';) {
            if (!c || (c == '<' && !spell_arguments(at, text, depth)))
                return false;
            if (c != '<')
                g_string_append_c(text, c == '/' ? '.' : c);
        }
    } else {
        return false;
    }
    while (dimensions--)
        g_string_append(text, "[]");
    return true;
}

char *java_text_type(const char *signature)
{
    GString *text = g_string_new(NULL);
    bool is_sound = spell_type(&signature, text, 0) && !*signature;
    return g_string_free(text, !is_sound);
}

/* A descriptor needs its own code, because a class name in one may hold characters that are syntax
 * in a signature. */
static void spell_plain_type(const char **at, GString *text)
{
    const char *start = *at;
    pass_type(at);
    g_autofree char *descriptor = g_strndup(start, *at - start);
    g_autofree char *type = java_text_type(descriptor);
    g_string_append(text, type ? type : *start == 'V' ? "void" : descriptor);
}

char *java_text_method(const char *name, const char *descriptor)
{
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (descriptor++; *descriptor != ')';) {
        g_string_append(arguments, arguments->len ? ", " : "");
        spell_plain_type(&descriptor, arguments);
    }
    descriptor++;
    GString *text = g_string_new(NULL);
    spell_plain_type(&descriptor, text);
    g_string_append_printf(text, " %s(%s)", name, arguments->str);
    return g_string_free(text, false);
}
