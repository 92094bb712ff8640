#include "page/prose.h"

#include "base/exhaustion.h"

enum { WIDTH = 160 };

void prose_open(struct prose *prose)
{
    *prose = (struct prose){ .style.width = WIDTH };
    prose->out = open_memstream(&prose->text, &prose->size_bytes);
    if (!prose->out)
        exhaustion_give_up();
}

char *prose_close(struct prose *prose)
{
    fclose(prose->out);
    return prose->text;
}

json_t *prose_paragraphs(struct prose *prose)
{
    g_autofree char *text = prose_close(prose);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *paragraphs = json_array();
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line))
            json_array_append_new(paragraphs, archive_text(*line));
    return paragraphs;
}
