#include "base/name.h"

#include <fnmatch.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)"
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Returns the length of what follows the word "operator" and belongs to it. */
static size_t operator_length(const char *at)
{
    const char *sign = at + (*at == ' ');
    size_t length = g_str_has_prefix(sign, "()") ? 2 : strspn(sign, "<>=!-");
    return length ? (size_t)(sign - at) + length : strspn(at, WORD_CHARACTERS " ");
}

/* Returns the length of the token at `at`. A real bracket is a token by itself, whereas whatever
 * only looks like one, as in "operator<" and "->", is inside a longer token. */
static size_t token_length(const char *at)
{
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_')
        length++;
    if (length == strlen("operator") && strncmp(at, "operator", length) == 0)
        return length + operator_length(at + length);
    if (length)
        return length;
    if (*at == '(' && strncmp(at, ANONYMOUS, strlen(ANONYMOUS)) == 0)
        return strlen(ANONYMOUS);
    return (at[0] == '-' && at[1] == '>') || (at[0] == ':' && at[1] == ':') ? 2 : 1;
}

struct token {
    const char *text;
    size_t length;
    char sign; /* Its character if it has only one, and otherwise 0. */
};

/* Advances `token`, which starts with only its text set. Returns false at the end of the name. */
static bool next_token(struct token *token)
{
    token->text += token->length;
    if (!*token->text)
        return false;
    token->length = token_length(token->text);
    token->sign = (char)(token->length == 1 ? *token->text : 0);
    return true;
}

char *name_without_parameters(const char *name)
{
    if (!strchr(name, ')'))
        return NULL;
    const char *opened = NULL, *last = NULL;
    int depth = 0;
    for (struct token token = { .text = name }; next_token(&token);) {
        if (token.sign == '(' && depth++ == 0)
            opened = token.text;
        else if (token.sign == ')' && depth > 0 && --depth == 0)
            last = opened;
    }
    return last && last > name ? g_strndup(name, last - name) : NULL;
}

char *name_empty_brackets(const char *name, char open, char close)
{
    g_autoptr(GString) result = g_string_new(NULL);
    const char *opened = name;
    int depth = 0;
    for (struct token token = { .text = name }; next_token(&token);) {
        if (token.sign == open) {
            if (depth++ == 0)
                opened = token.text;
        } else if (token.sign == close && depth > 0) {
            if (--depth == 0 && token.text - opened > 4)
                g_string_append_printf(result, "%c...%c", open, close);
            else if (depth == 0)
                g_string_append_len(result, opened, token.text + 1 - opened);
        } else if (depth == 0) {
            g_string_append_len(result, token.text, (gssize)token.length);
        }
    }
    return g_strdup(depth == 0 ? result->str : name);
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

static void clear_part(void *part)
{
    free_string(((struct name_part *)part)->word);
    g_ptr_array_unref(((struct name_part *)part)->brackets);
}

static struct name_part add_part(GArray *parts)
{
    struct name_part part = { g_string_new(NULL), g_ptr_array_new_with_free_func(free_string) };
    g_array_append_val(parts, part);
    return part;
}

/* Removes the anonymous namespaces. Returns whether some parts are left, and each has a word. */
static bool keep_named_parts(GArray *parts)
{
    for (guint i = parts->len; i-- > 0;) {
        const GString *word = g_array_index(parts, struct name_part, i).word;
        if (word->len == 0)
            return false;
        if (g_str_equal(word->str, ANONYMOUS))
            g_array_remove_index(parts, i);
    }
    return parts->len > 0;
}

GArray *name_split(const char *name, bool is_function)
{
    if (!*name || !strchr(WORD_CHARACTERS "(", *name) || !(strchr(name, ')') || strstr(name, "::")))
        return NULL;
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct name_part));
    g_array_set_clear_func(parts, clear_part);
    struct name_part part = add_part(parts);
    bool may_be_return_type = strchr(name, ')') && (is_function || strstr(name, ">("));
    /* Whatever is between braces, as in {lambda(int)#1}, is part of one word. */
    int depth = 0, braces = 0;
    for (struct token token = { .text = name }; next_token(&token);) {
        braces += (token.sign == '{') - (token.sign == '}');
        if (!braces && (token.sign == '<' || token.sign == '(') && depth++ == 0) {
            g_ptr_array_add(part.brackets, g_string_new(NULL));
            may_be_return_type &= token.sign != '(' || g_str_equal(part.word->str, "decltype ");
        }
        if (depth == 0 && !braces && token.length == 2 && *token.text == ':') {
            part = add_part(parts);
        } else if (depth == 0 && !braces && token.sign == ' ' && may_be_return_type) {
            part = add_part(g_array_set_size(parts, 0));
        } else {
            guint count = part.brackets->len;
            g_string_append_len(count ? part.brackets->pdata[count - 1] : part.word, token.text,
                                (gssize)token.length);
            depth -= depth > 0 && !braces && (token.sign == '>' || token.sign == ')');
        }
    }
    return depth == 0 && keep_named_parts(parts) ? g_steal_pointer(&parts) : NULL;
}

/* A name such as operator[] or [unsampled] should find itself, though it reads as a glob. */
bool name_matches(const char *glob, const char *name)
{
    /* fnmatch() is slow even for a plain name, because it converts both to wide characters. */
    return strcmp(glob, name) == 0 || (strpbrk(glob, "*?[\\") && fnmatch(glob, name, 0) == 0);
}

bool name_matches_function(const char *glob, const char *name)
{
    if (name_matches(glob, name))
        return true;
    g_autofree char *bare = name_without_parameters(name);
    return bare && name_matches(glob, bare);
}
