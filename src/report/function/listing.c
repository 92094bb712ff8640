#include "report/function/listing.h"

#include <math.h>

enum { CONTEXT_LINES = 2, WIDEST_BRIDGED_GAP = 6 };

struct listings {
    const struct profile *profile;
    struct source_files *files;
    GArray *rows;
    guint *starts; /* Where each function's rows begin, and then their end. */
};

struct listings *listings_new(const struct scope *scope, char *const *folders)
{
    guint count = scope->profile->functions->len;
    struct listings all = { .profile = scope->profile,
                            .files = source_files_new(scope->profile, folders),
                            .rows = annotation_rows(scope),
                            .starts = g_new0(guint, count + 1) };
    for (guint i = 0; i < all.rows->len; i++)
        all.starts[PROFILE_ROW(all.rows, annotation_row, i)->owner + 1]++;
    for (guint i = 0; i < count; i++)
        all.starts[i + 1] += all.starts[i];
    return g_memdup2(&all, sizeof all);
}

void listings_free(struct listings *listings)
{
    source_files_free(listings->files);
    g_array_unref(listings->rows);
    g_free(listings->starts);
    g_free(listings);
}

static const char *text_of(const struct source_listing *listing, uint32_t number)
{
    return number - 1 < listing->source->lines->len ? listing->source->lines->pdata[number - 1]
                                                    : NULL;
}

static uint32_t last_number(const struct source_listing *listing)
{
    const GArray *lines = listing->lines;
    return lines->len ? PROFILE_ROW(lines, listed_line, lines->len - 1)->number : 0;
}

/* A brace at the margin ends the function, in most styles. */
static void add_context_after(struct source_listing *listing, uint32_t before)
{
    uint32_t last = last_number(listing);
    for (uint32_t n = last + 1; n <= last + CONTEXT_LINES && n < before; n++) {
        if (!text_of(listing, n) || !text_of(listing, n - 1) || *text_of(listing, n - 1) == '}')
            return;
        profile_add(listing->lines, &(struct listed_line){ n, .text = text_of(listing, n) });
    }
}

static void add_line(struct source_listing *listing, struct listed_line line)
{
    uint32_t last = last_number(listing), from = last + 1;
    if (!last || line.number - last > WIDEST_BRIDGED_GAP + 1) {
        add_context_after(listing, line.number);
        from = line.number - (last ? CONTEXT_LINES : 0);
    }
    for (uint32_t n = from; n < line.number && text_of(listing, n); n++)
        profile_add(listing->lines, &(struct listed_line){ n, .text = text_of(listing, n) });
    line.text = text_of(listing, line.number);
    profile_add(listing->lines, &line);
}

static double weight_of(const struct annotation_row *row)
{
    return fmax(row->total, row->self) + row->blocked;
}

/* Busy and blocked time have separate thresholds, so that one long wait cannot hide all the
 * work. */
struct threshold {
    double total, blocked;
};

static struct source_listing list(struct listings *all, const struct annotation_row *first,
                                  const struct annotation_row *end, struct threshold least)
{
    struct source_listing listing = { .function = first->location.function,
                                      .file = first->location.file,
                                      .source = source_files_find(all->files, first->location.file),
                                      .lines =
                                          g_array_new(false, false, sizeof(struct listed_line)) };
    struct location definition = location_of_function(all->profile, listing.function);
    for (const struct annotation_row *row = first; row < end; row++) {
        listing.weight += weight_of(row);
        if (fmax(row->total, row->self) <= least.total && row->blocked <= least.blocked) {
            listing.left_out++;
            continue;
        }
        if (definition.file == listing.file && definition.line < row->location.line &&
            definition.line > last_number(&listing) && text_of(&listing, definition.line))
            add_line(&listing, (struct listed_line){ .number = definition.line });
        add_line(&listing, (struct listed_line){ row->location.line, NULL, row->self, row->total,
                                                 row->blocked });
    }
    add_context_after(&listing, UINT32_MAX);
    return listing;
}

static void listing_clear(void *listing)
{
    g_array_unref(((struct source_listing *)listing)->lines);
}

static int compare_listings(const void *first, const void *second, void *owner)
{
    const struct source_listing *a = first, *b = second;
    int order = (b->function == *(int32_t *)owner) - (a->function == *(int32_t *)owner);
    return order ? order : compare_descending(a->weight, b->weight);
}

GArray *listings_of(struct listings *all, int32_t function, double least_share)
{
    GArray *found = g_array_new(false, false, sizeof(struct source_listing));
    g_array_set_clear_func(found, listing_clear);
    if (all->starts[function] == all->starts[function + 1])
        return found;
    const struct annotation_row *first =
                                    PROFILE_ROW(all->rows, annotation_row, all->starts[function]),
                                *end = first + (all->starts[function + 1] - all->starts[function]);
    struct threshold least = { 0 };
    for (const struct annotation_row *row = first; row < end && row->location.function == function;
         row++) {
        least.total += least_share * fmax(row->total, row->self);
        least.blocked += least_share * row->blocked;
    }
    for (const struct annotation_row *next = first; first < end; first = next) {
        while (next < end && next->location.function == first->location.function &&
               next->location.file == first->location.file)
            next++;
        struct source_listing listing = list(all, first, next, least);
        if (listing.lines->len)
            g_array_append_val(found, listing);
        else
            listing_clear(&listing);
    }
    g_array_sort_with_data(found, compare_listings, &function);
    return found;
}
