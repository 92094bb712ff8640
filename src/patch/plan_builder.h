/* plan_builder: the layout of a plan, and the functions with which planners write one.
 *
 * Code and edits are written as if the area lay at the file's address 0. Each field that depends on
 * the real addresses is recorded as a fixup, and linking then only has to adjust those fields. A
 * plan is a set of flat arrays without pointers, so the cache can store it as it is. */
#pragma once

#include "patch/plan.h"

/* The kinds of field in the area's code that linking adjusts. */
enum fixup_kind {
    FIXUP_TO_MODULE,   /* A distance from the area to the module. */
    FIXUP_MODULE_ADDR, /* A 64-bit address in the module. */
    FIXUP_COUNTER,     /* A counter's 32-bit offset. */
    FIXUP_HANDLER,     /* A 64-bit index, which is replaced by the address of that handler. */
};

struct fixup {
    uint32_t area_offset : 30, kind : 2;
};

enum { NO_SYMBOL = 0, NO_FIELD = 0xff };

struct pending_edit {
    struct patch_edit edit;
    uint32_t symbol : 24; /* The edit is left out if this symbol is interposed. May be NO_SYMBOL. */
    uint32_t field : 8;   /* The offset in the edit of a distance to the area, or NO_FIELD. */
};

/* Makes a branch in the area skip the PLT. Linking writes `value` to the 32-bit field at
 * `area_offset`, unless `symbol` is interposed. */
struct shortcut {
    uint32_t area_offset, value, symbol;
};

/* The arrays of a plan, each with the type of its elements. */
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
    GArray *pooled_words; /* Those that plan_builder_finish() has yet to append. */
    /* A plan from the cache has its file and that file's path. Its parts are then these views of
     * the file, of which only `data` and `len` may be used. */
    struct cache_file *file;
    char *path;
    GArray views[PLAN_PARTS];
};

/* Returns an empty plan. Call plan_builder_finish(), which sorts the edits, before linking it. */
struct plan *plan_builder_new(void);
void plan_builder_finish(struct plan *plan);
/* Whether every offset and index in `plan` is in bounds, so that it is safe to link. This is for
 * plans that were read from disk. */
bool plan_builder_is_sound(const struct plan *plan);

/* Returns the offset in the area at which the next byte of code will go. */
uint32_t plan_builder_offset(const struct plan *plan);
/* Returns a pointer to the code at `area_offset`. It is valid until more code is appended. */
uint8_t *plan_builder_code_at(const struct plan *plan, uint32_t area_offset);
/* Appends `bytes` to the code. */
void plan_builder_put(struct plan *plan, const void *bytes, size_t size_bytes);
/* Appends `filler` bytes up to a multiple of `alignment_bytes`, which is a power of two. */
void plan_builder_align(struct plan *plan, uint32_t alignment_bytes, uint8_t filler);
/* Records that the code appended from now on stands for `addr` in the module. The stack pointer
 * there is `sp_adjust_bytes` lower than it would be at `addr`. */
void plan_builder_origin(struct plan *plan, enum patch_origin_kind kind, uint64_t addr,
                         int sp_adjust_bytes);
/* Records that linking must adjust the field at `area_offset`. */
void plan_builder_fixup(struct plan *plan, enum fixup_kind kind, uint32_t area_offset);
/* Appends the 64-bit word `value`, with a fixup of this `kind`. */
void plan_builder_put_word(struct plan *plan, enum fixup_kind kind, uint64_t value);
/* Aims the 32-bit relative field at `area_offset`, which ends an instruction, at a word that holds
 * `addr` plus the load bias. Such words differ in each process, so they are kept together after the
 * code, and processes can share all the other pages of the area. x86-64 only. */
void plan_builder_aim_at_address(struct plan *plan, uint32_t area_offset, uint64_t addr);
/* Adds a symbol that may be interposed, and returns its number. Numbers start at 1. */
uint32_t plan_builder_symbol(struct plan *plan, const char *name);

/* The two halves of plan_link(), given the result of plan_find_interposed(). The second writes up
 * to plan_edit_count() edits, and returns their number. */
void plan_link_code(const struct plan *plan, const struct plan_site *site, const bool *interposed,
                    uint8_t *code);
size_t plan_link_edits(const struct plan *plan, const struct plan_site *site,
                       const bool *interposed, struct patch_edit *edits);

/* A replacement for `size_bytes` of the module's code at `addr`. */
struct code_change {
    uint64_t addr;
    const uint8_t *before, *after;
    size_t size_bytes;
    bool leads_to_area; /* The last four bytes of `after` are a distance to the area. */
    bool is_in_padding; /* It lies wholly between two functions. */
    uint32_t symbol;    /* The change is left out if this symbol is interposed. May be NO_SYMBOL. */
};

/* Adds the edits that make `change`, and copies its bytes. */
void plan_builder_change(struct plan *plan, const struct code_change *change);
