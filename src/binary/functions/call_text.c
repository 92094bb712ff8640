#include "binary/functions/call_text.h"

#include <string.h>

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

/* Returns the parenthesis that follows a path such as a::b::<T>, or NULL. */
static const char *find_parenthesis(const char *at)
{
    int depth = 0;
    for (; *at && (depth > 0 || is_in_name(*at) || *at == ':' || *at == '<'); at++)
        depth += (*at == '<') - (*at == '>');
    at += strspn(at, " ");
    return *at == '(' ? at : NULL;
}

char *call_text_callee(const char *line, size_t column)
{
    const char *end =
        column > 0 && column <= strlen(line) ? find_parenthesis(line + column - 1) : NULL;
    if (!end)
        return NULL;
    /* Goes back over spaces and template arguments. */
    for (int depth = 0; end > line && (depth > 0 || strchr(" :>", end[-1])); end--)
        depth += (end[-1] == '>') - (end[-1] == '<');
    const char *start = end;
    while (start > line && is_in_name(start[-1]))
        start--;
    return start < end ? g_strndup(start, end - start) : NULL;
}

bool call_text_defines_rust_function(char *const *lines, const char *name)
{
    g_autofree char *head = g_strconcat("fn ", name, NULL);
    for (; *lines; lines++) {
        const char *found = strstr(*lines, head);
        if (found && !is_in_name(found[strlen(head)]))
            return true;
    }
    return false;
}
