#include "patch/x86_64/bounds.h"

#include "binary/functions/symtab.h"
#include "patch/x86_64/emit.h"

#include <gelf.h>
#include <string.h>

/* The layout of .eh_frame_hdr and of the start of an FDE, in the encodings that linkers use. The
 * distances in a row are relative to the start of .eh_frame_hdr. */
struct index_header {
    uint8_t version_and_encodings[4];
    int32_t rules_distance;
    uint32_t row_count;
};

struct index_row {
    int32_t code_distance, rule_distance;
};

struct fde_header {
    uint32_t size_bytes, common_distance;
    int32_t code_distance; /* It is relative to this field. */
    uint32_t code_bytes;
};

static bool read_at(struct binary *binary, uint64_t addr, void *value, size_t size_bytes)
{
    size_t available_bytes = 0;
    const uint8_t *bytes = binary_bytes_at(binary, addr, &available_bytes);
    return bytes && available_bytes >= size_bytes && memcpy(value, bytes, size_bytes);
}

static uint64_t index_addr(struct binary *binary)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary_elf(binary), i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return segment.p_vaddr;
    return 0;
}

struct bounds bounds_by_unwind_index(struct binary *binary, uint64_t addr)
{
    uint64_t base = index_addr(binary), limit = UINT64_MAX;
    struct index_header header;
    if (!base || !read_at(binary, base, &header, sizeof header) ||
        memcmp(header.version_and_encodings, "\x01\x1b\x03\x3b", 4) != 0)
        return (struct bounds){ 0 };
    struct index_row found = { 0 };
    for (uint64_t low = 0, high = header.row_count; low < high;) {
        uint64_t middle = (low + high) / 2;
        struct index_row row;
        if (!read_at(binary, base + sizeof header + middle * sizeof row, &row, sizeof row))
            return (struct bounds){ 0 };
        if (base + row.code_distance <= addr) {
            found = row;
            low = middle + 1;
        } else {
            limit = base + row.code_distance;
            high = middle;
        }
    }
    uint64_t start = base + found.code_distance, rule_addr = base + found.rule_distance;
    struct fde_header rule;
    if (!read_at(binary, rule_addr, &rule, sizeof rule) ||
        rule_addr + offsetof(struct fde_header, code_distance) + rule.code_distance != start ||
        addr - start >= rule.code_bytes)
        return (struct bounds){ 0 };
    return (struct bounds){ start, start + rule.code_bytes, MAX(limit, start + rule.code_bytes) };
}

struct bounds bounds_by_symbols(struct binary *binary, uint64_t addr)
{
    const struct symbol *symbol = symtab_at(symtab_of(binary), addr);
    if (!symbol)
        return (struct bounds){ 0 };
    uint64_t end = symbol->addr + symbol->size_bytes, limit = end;
    while (limit < end + JUMP_BYTES && !symtab_at(symtab_of(binary), limit))
        limit++;
    return (struct bounds){ symbol->addr, end, limit };
}
