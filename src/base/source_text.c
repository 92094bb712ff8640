#include "base/source_text.h"

#include <string.h>
#include <sys/stat.h>

char *source_text_read(const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct stat file;
    char *text = NULL;
    size_t size = 0;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > SOURCE_TEXT_MAX_BYTES)
        return NULL;
    if (file.st_size == 0) /* Files in /proc claim to be empty, and must not be read. */
        return g_strdup("");
    if (!g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    char *to = text;
    for (size_t i = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0; i < size;
         i++)
        if (text[i] != '\r' && text[i] != '\0')
            *to++ = text[i];
    *to = '\0';
    return text;
}

/* MD5 is enough, because the digest only has to detect edits and not resist an attacker. */
char *source_text_digest(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
}
