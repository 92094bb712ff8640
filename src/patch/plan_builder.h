/* plan_builder: the inside of a plan, for those who write one.
 *
 * Code and edits are written as if the area lay at the file's address 0. Linking then only has to
 * add to the fields that depend on where things really are. */
#pragma once

#include "patch/plan.h"

enum fixup_kind {
    FIXUP_TO_MODULE,   /* A distance from the area to the module. */
    FIXUP_MODULE_ADDR, /* A 64-bit address in the module. */
    FIXUP_COUNTER,     /* A counter's 32-bit offset. */
    FIXUP_HANDLER,     /* A hook's 64-bit index, to be replaced by its handler. */
};

struct fixup {
    uint32_t area_offset : 30, kind : 2;
};

enum { NO_SYMBOL = 0, NO_FIELD = 0xff };

struct pending_edit {
    struct patch_edit edit;
    uint32_t symbol : 24; /* The edit is left out if this is interposed. */
    uint32_t field : 8;   /* Where in it there is a distance to the area. */
};

/* Replaces a 32-bit field of the code, unless the symbol is interposed. */
struct shortcut {
    uint32_t area_offset, value, symbol;
};

enum plan_part {
    PART_CODE,      /* uint8_t */
    PART_ORIGINS,   /* struct patch_origin */
    PART_FIXUPS,    /* struct fixup */
    PART_EDITS,     /* struct pending_edit */
    PART_SHORTCUTS, /* struct shortcut */
    PART_NAMES,     /* char: the symbols' names, each with its terminator. */
    PART_SYMBOLS,   /* uint32_t: where the name of symbol i + 1 begins. */
    PART_FUNCTIONS, /* struct counted_function */
    PART_PAIRS,     /* struct counted_pair */
    PART_ORIGINALS, /* uint32_t: for each hook, an offset in the area or 0. */
    PART_CODE_USE,  /* uint32_t: at most one, with the bits of enum code_use. */
    PLAN_PARTS
};

struct plan {
    GArray *parts[PLAN_PARTS];
};

struct plan *plan_builder_new(void);
void plan_builder_finish(struct plan *plan);
/* Whether linking stays within the plan's own arrays. */
bool plan_builder_is_sound(const struct plan *plan);

uint32_t plan_builder_offset(const struct plan *plan); /* Of the next byte of code. */
uint8_t *plan_builder_code_at(const struct plan *plan, uint32_t area_offset);
void plan_builder_put(struct plan *plan, const void *bytes, size_t size_bytes);
void plan_builder_align(struct plan *plan, uint32_t alignment_bytes, uint8_t filler);
/* Says what the code put from now on stands for. */
void plan_builder_origin(struct plan *plan, enum patch_origin_kind kind, uint64_t addr,
                         int sp_adjust_bytes);
void plan_builder_fixup(struct plan *plan, enum fixup_kind kind, uint32_t area_offset);
/* Puts a 64-bit word that linking completes. */
void plan_builder_put_word(struct plan *plan, enum fixup_kind kind, uint64_t value);
uint32_t plan_builder_symbol(struct plan *plan, const char *name);

struct code_change {
    uint64_t addr;
    const uint8_t *before, *after;
    size_t size_bytes;
    bool leads_to_area; /* Its last four bytes hold the distance. */
    uint32_t symbol;
};

void plan_builder_change(struct plan *plan, const struct code_change *change);
