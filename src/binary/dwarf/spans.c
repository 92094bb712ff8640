#include "binary/dwarf/spans.h"

struct span {
    uint64_t addr, end;
    uint64_t max_end; /* The greatest end of this span and those before it. */
    void *value;
};

GArray *spans_new(void)
{
    return g_array_new(false, false, sizeof(struct span));
}

bool spans_add(GArray *spans, struct binary *binary, Dwarf_Die *die, void *value)
{
    guint old_count = spans->len;
    struct span span = { .value = value };
    Dwarf_Addr base = 0;
    /* Linkers leave the entries of discarded code in place, at address 0 or 1. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &span.addr, &span.end)) > 0;)
        if (span.addr >= sizeof(Elf64_Ehdr) && span.addr < span.end &&
            binary_code_size_at(binary, span.addr) > 0)
            g_array_append_val(spans, span);
    return spans->len > old_count;
}

static int compare_spans(const void *a, const void *b)
{
    return compare_addresses(((const struct span *)a)->addr, ((const struct span *)b)->addr);
}

void spans_sort(GArray *spans)
{
    g_array_sort(spans, compare_spans);
    uint64_t max_end = 0;
    for (guint i = 0; i < spans->len; i++) {
        struct span *span = &g_array_index(spans, struct span, i);
        span->max_end = max_end = MAX(max_end, span->end);
    }
}

void *spans_find(const GArray *spans, uint64_t addr)
{
    const struct span *all = (const struct span *)spans->data;
    size_t low = 0;
    for (size_t high = spans->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (all[middle].addr <= addr)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && all[low].max_end > addr)
        if (all[low].end > addr)
            return all[low].value;
    return NULL;
}
