#include "formats/line_reader.h"

#include "base/fail.h"
#include "formats/tokenizer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct line_reader {
    gzFile file;
    GString *bytes;
    size_t next; /* The offset in `bytes` of the next line. */
    bool has_ended;
    char line_end;
    int64_t read_bytes, line_number;
    GError *failure;
};

static bool read_more(struct line_reader *input)
{
    if (input->has_ended || input->failure)
        return false;
    size_t before = input->bytes->len;
    g_string_set_size(input->bytes, before + LINE_READER_HEAD_BYTES);
    int size = gzread(input->file, input->bytes->str + before, LINE_READER_HEAD_BYTES),
        status = Z_OK;
    g_string_truncate(input->bytes, before + (size_t)MAX(size, 0));
    input->has_ended = size < LINE_READER_HEAD_BYTES;
    input->read_bytes += size;
    gzerror(input->file, &status);
    if (status == Z_ERRNO)
        fail(&input->failure, "%s", g_strerror(errno));
    else if (status != Z_OK)
        fail(&input->failure, "its gzip data is %s",
             status == Z_BUF_ERROR ? "cut short" : "damaged");
    else if (input->read_bytes > LINE_READER_MAX_BYTES)
        fail(&input->failure, "it is larger than %d GB", (int)(LINE_READER_MAX_BYTES >> 30));
    return size > 0 && !input->failure;
}

const uint8_t *line_reader_whole(struct line_reader *input, size_t *size_bytes)
{
    while (read_more(input))
        if (input->bytes->len > LINE_READER_MAX_WHOLE_BYTES)
            fail(&input->failure, "it is larger than 1 GB, the limit for its kind");
    *size_bytes = input->bytes->len;
    return input->failure ? NULL : (const uint8_t *)input->bytes->str;
}

/* PowerShell writes UTF-16 when output is redirected to a file. */
static void decode_utf16(struct line_reader *input)
{
    size_t size_bytes = 0;
    const char *bytes = (const char *)line_reader_whole(input, &size_bytes);
    g_autofree char *text =
        bytes ? g_convert(bytes, (gssize)size_bytes, "UTF-8", "UTF-16", NULL, NULL, &input->failure)
              : NULL;
    g_string_assign(input->bytes, text ? text : "");
}

struct line_reader *line_reader_open(const char *path, GError **err)
{
    gzFile file = g_str_equal(path, "-") ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    if (!file)
        return fail_errno(err, "cannot read %s", path);
    g_autoptr(LineReader) input = g_new(struct line_reader, 1);
    *input = (struct line_reader){ file, .bytes = g_string_new(NULL) };
    read_more(input);
    const char *start = input->bytes->str;
    if (g_str_has_prefix(start, "\xff\xfe") || g_str_has_prefix(start, "\xfe\xff"))
        decode_utf16(input);
    else if (g_str_has_prefix(start, "\xef\xbb\xbf"))
        g_string_erase(input->bytes, 0, 3);
    input->line_end =
        strchr(input->bytes->str, '\n') || !strchr(input->bytes->str, '\r') ? '\n' : '\r';
    if (input->failure)
        return fail(err, "cannot read %s: %s", path, input->failure->message);
    return g_steal_pointer(&input);
}

void line_reader_free(struct line_reader *input)
{
    gzclose(input->file);
    g_string_free(input->bytes, true);
    g_clear_error(&input->failure);
    g_free(input);
}

const char *line_reader_head(const struct line_reader *input, size_t *size_bytes)
{
    *size_bytes = MIN(input->bytes->len, LINE_READER_HEAD_BYTES);
    return input->bytes->str;
}

bool line_reader_is_compressed(const struct line_reader *input)
{
    return !gzdirect(input->file);
}

char *line_reader_next(struct line_reader *input)
{
    GString *bytes = input->bytes;
    char *end = NULL;
    while (!(end = memchr(bytes->str + input->next, input->line_end, bytes->len - input->next))) {
        g_string_erase(bytes, 0, (gssize)input->next);
        input->next = 0;
        if (bytes->len > LINE_READER_MAX_LINE_BYTES && !input->failure)
            fail(&input->failure, "the next line is longer than %d MB",
                 LINE_READER_MAX_LINE_BYTES >> 20);
        if (read_more(input))
            continue;
        if (input->failure || bytes->len == 0)
            return NULL;
        g_string_append_c(bytes, input->line_end);
    }
    char *line = bytes->str + input->next;
    input->next = (size_t)(end + 1 - bytes->str);
    input->line_number++;
    if (!input->failure && memchr(line, '\0', (size_t)(end - line)))
        fail(&input->failure, "it holds a null byte, so the file is damaged");
    end = line + tokenizer_replace_nbsp(line, (size_t)(end - line));
    while (end > line && g_ascii_isspace(end[-1]))
        end--;
    *end = '\0';
    return input->failure ? NULL : line;
}

int64_t line_reader_line_number(const struct line_reader *input)
{
    return input->line_number;
}

bool line_reader_check(const struct line_reader *input, GError **err)
{
    return !input->failure || fail(err, "%s", input->failure->message);
}
