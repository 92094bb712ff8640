#include "formats/source.h"

#include "base/fail.h"
#include "formats/words.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct source {
    gzFile file;
    GString *bytes;
    size_t next; /* Of the first byte that has not been given. */
    bool has_ended;
    char line_end;
    int64_t read_bytes, line_number;
    GError *failure;
};

static bool read_more(struct source *source)
{
    if (source->has_ended || source->failure)
        return false;
    size_t before = source->bytes->len;
    g_string_set_size(source->bytes, before + SOURCE_HEAD_BYTES);
    int size = gzread(source->file, source->bytes->str + before, SOURCE_HEAD_BYTES), status = Z_OK;
    g_string_truncate(source->bytes, before + (size_t)MAX(size, 0));
    source->has_ended = size < SOURCE_HEAD_BYTES;
    source->read_bytes += size;
    gzerror(source->file, &status);
    if (status == Z_ERRNO)
        fail(&source->failure, "%s", g_strerror(errno));
    else if (status != Z_OK)
        fail(&source->failure, "its gzip data is %s",
             status == Z_BUF_ERROR ? "cut short" : "damaged");
    else if (source->read_bytes > SOURCE_MAX_BYTES)
        fail(&source->failure, "it is larger than %d GB", (int)(SOURCE_MAX_BYTES >> 30));
    return size > 0 && !source->failure;
}

const uint8_t *source_whole(struct source *source, size_t *size_bytes)
{
    while (read_more(source))
        if (source->bytes->len > SOURCE_MAX_WHOLE_BYTES)
            fail(&source->failure, "it is larger than 1 GB, the limit for its kind");
    *size_bytes = source->bytes->len;
    return source->failure ? NULL : (const uint8_t *)source->bytes->str;
}

/* PowerShell's > writes it. */
static void decode_utf16(struct source *source)
{
    size_t size_bytes = 0;
    const char *bytes = (const char *)source_whole(source, &size_bytes);
    g_autofree char *text = bytes ? g_convert(bytes, (gssize)size_bytes, "UTF-8", "UTF-16", NULL,
                                              NULL, &source->failure)
                                  : NULL;
    g_string_assign(source->bytes, text ? text : "");
}

struct source *source_open(const char *path, GError **err)
{
    gzFile file = g_str_equal(path, "-") ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    if (!file)
        return fail_errno(err, "cannot read %s", path);
    g_autoptr(Source) source = g_new(struct source, 1);
    *source = (struct source){ file, .bytes = g_string_new(NULL) };
    read_more(source);
    const char *start = source->bytes->str;
    if (g_str_has_prefix(start, "\xff\xfe") || g_str_has_prefix(start, "\xfe\xff"))
        decode_utf16(source);
    else if (g_str_has_prefix(start, "\xef\xbb\xbf"))
        g_string_erase(source->bytes, 0, 3);
    source->line_end =
        strchr(source->bytes->str, '\n') || !strchr(source->bytes->str, '\r') ? '\n' : '\r';
    if (source->failure)
        return fail(err, "cannot read %s: %s", path, source->failure->message);
    return g_steal_pointer(&source);
}

void source_free(struct source *source)
{
    gzclose(source->file);
    g_string_free(source->bytes, true);
    g_clear_error(&source->failure);
    g_free(source);
}

const char *source_head(const struct source *source, size_t *size_bytes)
{
    *size_bytes = MIN(source->bytes->len, SOURCE_HEAD_BYTES);
    return source->bytes->str;
}

bool source_is_compressed(const struct source *source)
{
    return !gzdirect(source->file);
}

char *source_line(struct source *source)
{
    GString *bytes = source->bytes;
    char *end = NULL;
    while (
        !(end = memchr(bytes->str + source->next, source->line_end, bytes->len - source->next))) {
        g_string_erase(bytes, 0, (gssize)source->next);
        source->next = 0;
        if (bytes->len > SOURCE_MAX_LINE_BYTES && !source->failure)
            fail(&source->failure, "the next line is longer than %d MB",
                 SOURCE_MAX_LINE_BYTES >> 20);
        if (read_more(source))
            continue;
        if (source->failure || bytes->len == 0)
            return NULL;
        g_string_append_c(bytes, source->line_end);
    }
    char *line = bytes->str + source->next;
    source->next = (size_t)(end + 1 - bytes->str);
    source->line_number++;
    if (!source->failure && memchr(line, '\0', (size_t)(end - line)))
        fail(&source->failure, "it holds a null byte, so the file is damaged");
    end = line + words_plain_spaces(line, (size_t)(end - line));
    while (end > line && g_ascii_isspace(end[-1]))
        end--;
    *end = '\0';
    return source->failure ? NULL : line;
}

int64_t source_line_number(const struct source *source)
{
    return source->line_number;
}

bool source_check(const struct source *source, GError **err)
{
    return !source->failure || fail(err, "%s", source->failure->message);
}
