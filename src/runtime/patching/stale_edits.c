/* Only x86-64 has counters, so the instructions in this file are those of x86-64. */
#include "runtime/patching/stale_edits.h"

#include <string.h>
#include <sys/mman.h>

enum { OP_JUMP = 0xe9, OP_SHORT_JUMP = 0xeb, OP_TWO_BYTES = 0x0f, DISTANCE_BYTES = 4 };

/* Returns the offset of the distance in a jump or a conditional branch, and otherwise 0. */
static size_t distance_offset(const uint8_t *code)
{
    if (code[0] == OP_JUMP)
        return 1;
    return code[0] == OP_TWO_BYTES && (code[1] & 0xf0) == 0x80 ? 2 : 0;
}

/* A trampoline stands for the code after a function's endbr64, but a mock overwrites that too. */
static uint64_t function_start(uint64_t addr)
{
    static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
    const void *before = (void *)(addr - sizeof endbr64);
    bool is_readable = (addr & (runtime.page_bytes - 1)) >= sizeof endbr64 ||
                       runtime_can_read(before, sizeof endbr64);
    return is_readable && memcmp(before, endbr64, sizeof endbr64) == 0 ? (uint64_t)before : addr;
}

/* `code` is a copy of the patch's area. Each of its direct branches has an origin of its own. */
static void unlink_in(const struct patch_command *command, uint8_t *code)
{
    const struct patch_origin *origins =
        (void *)(command->area + area_origins_offset(command->code_bytes));
    for (uint32_t i = 0; i < command->origin_count; i++) {
        uint32_t start = origins[i].area_offset;
        bool is_glue = origins[i].kind == ORIGIN_STAND_IN && origins[i].addr;
        size_t field = is_glue ? distance_offset(code + start) : 0;
        if (!field)
            continue;
        int32_t distance = 0;
        memcpy(&distance, code + start + field, sizeof distance);
        uint64_t end = start + field + DISTANCE_BYTES, target = end + distance;
        if (target >= command->code_bytes)
            continue;
        const struct patch_origin *to = patch_origin_at(origins, command->origin_count, target);
        if (to->kind != ORIGIN_COUNTER)
            continue;
        distance = (int32_t)(function_start(command->bias + to->addr) - (command->area + end));
        memcpy(code + start + field, &distance, sizeof distance);
    }
}

/* Other threads may be running in the area, so a changed copy replaces it in one step. */
void stale_edits_unlink_trampolines(const struct patch *patch)
{
    const struct patch_command *command = &patch->command;
    size_t size_bytes = runtime_pages(0, command->code_bytes).end;
    uint8_t *copy = runtime_allocate(size_bytes);
    if (!copy)
        return;
    memcpy(copy, (void *)command->area, size_bytes);
    unlink_in(command, copy);
    if (raw(SYS_mprotect, copy, size_bytes, PROT_READ | PROT_EXEC) != 0 ||
        raw_failed(raw(SYS_mremap, copy, size_bytes, size_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                       command->area)))
        raw(SYS_munmap, copy, size_bytes);
}

static uint8_t *code_of(const struct patch *patch, const struct patch_edit *edit)
{
    return (uint8_t *)patch_edit_span(patch, edit).start;
}

/* Returns how many of the edit's first bytes are back, or 0 unless the rest is the original. */
static size_t stale_bytes(const struct patch *patch, const struct patch_edit *edit)
{
    const uint8_t *code = code_of(patch, edit);
    size_t count = 0;
    while (count < edit->size_bytes && code[count] == edit->after[count])
        count++;
    bool has_original_end =
        memcmp(code + count, edit->before + count, edit->size_bytes - count) == 0;
    return has_original_end && memcmp(code, edit->before, count) != 0 ? count : 0;
}

/* Returns whether the whole edit is back, and cannot be code of the program's that happens to have
 * the same bytes. A distance to our area cannot. A short jump can, if the program has put a long
 * one where our island was. */
static bool is_surely_stale(const struct patch *patch, const struct patch_edit *edit)
{
    if (edit->is_in_padding || stale_bytes(patch, edit) < edit->size_bytes)
        return false;
    if (edit->size_bytes != 2 || edit->after[0] != OP_SHORT_JUMP)
        return edit->size_bytes >= DISTANCE_BYTES;
    uint64_t target = patch_edit_span(patch, edit).end + (int8_t)edit->after[1];
    const struct patch_edit *island = NULL, *end = NULL;
    patch_find_edits(patch, (struct address_span){ target, target + 1 }, &island, &end);
    return island < end && runtime_can_read((void *)target, island->size_bytes) &&
           memcmp((void *)target, island->is_in_padding ? island->after : island->before,
                  island->size_bytes) == 0;
}

static void undo(const struct patch *patch, const struct patch_edit *edit, struct address_span span)
{
    uint8_t *code = code_of(patch, edit);
    size_t count = stale_bytes(patch, edit);
    struct address_span pages = runtime_pages((uint64_t)code, (uint64_t)code + count);
    if (!edit->is_in_padding && pages.start >= span.start && pages.end <= span.end &&
        raw(SYS_mprotect, pages.start, pages.end - pages.start,
            PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        memcpy(code, edit->before, count);
}

/* The program has put back a run of bytes. So an edit that is short, or only partly back, is undone
 * if it is next to one that is surely stale. */
void stale_edits_undo(const struct patch *patch, struct address_span span)
{
    const struct patch_edit *first = NULL, *end = NULL;
    patch_find_edits(patch, span, &first, &end);
    if (first == end || runtime.is_sandboxed ||
        !runtime_can_read(code_of(patch, first), patch_edit_span(patch, end - 1).end -
                                                     patch_edit_span(patch, first).start))
        return;
    for (const struct patch_edit *edit = first; edit < end; edit++) {
        if (!is_surely_stale(patch, edit))
            continue;
        /* Prefixes that pad a long jump or call are an edit of their own, just before it. */
        if (edit > first && edit[-1].addr + edit[-1].size_bytes == edit->addr &&
            stale_bytes(patch, edit - 1) == edit[-1].size_bytes)
            undo(patch, edit - 1, span);
        undo(patch, edit, span);
        while (edit + 1 < end && !edit[1].is_in_padding && stale_bytes(patch, edit + 1))
            undo(patch, ++edit, span);
    }
}
