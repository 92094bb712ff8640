#include "record/finalize/symbolizer.h"

void names_init(struct names *names)
{
    *names = (struct names){
        .images = g_array_new(false, true, sizeof(struct named_image)),
        .sites = g_array_new(false, false, sizeof(struct named_site)),
        .frames = g_array_new(false, false, sizeof(struct source_frame)),
    };
}

void names_clear(struct names *names)
{
    for (guint i = 0; i < names->images->len; i++)
        binary_free(g_array_index(names->images, struct named_image, i).binary);
    g_array_unref(names->images);
    g_array_unref(names->sites);
    g_array_unref(names->frames);
}

void names_copy(struct names *names, const struct catalogue *catalogue, const struct calltree *tree)
{
    g_array_set_size(names->images, catalogue->images->len);
    for (guint id = 1; id < catalogue->images->len; id++) {
        const struct image *image = catalogue->images->pdata[id];
        struct named_image *named = &g_array_index(names->images, struct named_image, id);
        named->image = image;
        named->counting = image->is_counted ? image->counting : NULL;
        named->not_counted = image->not_counted;
        named->is_program = image->is_program;
    }
    for (guint i = names->sites->len; i < tree->sites.count; i++) {
        uint64_t key = tree->sites.keys[i];
        struct named_site site = { calltree_site_image(key), .addr = calltree_site_addr(key) };
        g_array_append_val(names->sites, site);
    }
}

/* Nothing of an overwritten file may be touched again: it is mapped, and may have shrunk. */
static void drop_overwritten(struct names *names)
{
    for (guint id = 1; id < names->images->len; id++) {
        struct named_image *named = &g_array_index(names->images, struct named_image, id);
        named->was_overwritten |= named->image->binary && !image_is_intact(named->image);
    }
}

struct binary *names_binary(struct names *names, uint32_t image)
{
    struct named_image *named = &g_array_index(names->images, struct named_image, image);
    if (!named->is_opened && named->image && named->image->binary)
        named->binary = image_open(named->image);
    named->is_opened = true;
    return named->was_overwritten ? NULL : named->binary;
}

void names_resolve(struct names *names)
{
    drop_overwritten(names);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    for (; names->resolved_sites < names->sites->len; names->resolved_sites++) {
        struct named_site *site =
            &g_array_index(names->sites, struct named_site, names->resolved_sites);
        struct binary *binary = names_binary(names, site->image);
        if (!binary)
            continue;
        const struct symbol *symbol = symtab_at(symtab_of(binary), site->addr);
        site->function = symbol && symbol->owner ? symbol->owner : symbol;
        source_frames_at(binary, site->addr, frames);
        site->first_frame = names->frames->len;
        site->frame_count = frames->len;
        g_array_append_vals(names->frames, frames->data, frames->len);
    }
}
