#include "escape.h"

#include <string.h>

size_t escape(char *to, const char *text)
{
    size_t length = 0;
#ifdef FIX_STRLEN
    for (size_t i = 0; text[i]; i++) {
#else
    for (size_t i = 0; i < strlen(text); i++) {
#endif
        if (text[i] == '"')
            to[length++] = '\\';
        to[length++] = text[i];
    }
    to[length] = '\0';
    return length;
}
