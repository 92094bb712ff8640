/* line_lookup: where in the source an address comes from, by DWARF in the binary or its debug file.
 */
#pragma once

#include "binary/binary.h"

#include <elfutils/libdw.h>

/* Strings live as long as the binary. Unknown is NULL or 0. */
struct source_position {
    const char *file;
    uint32_t line;
};

struct source_frame {
    const char *inlined_name;          /* As linked. NULL for the real function. */
    struct source_position definition; /* Of the inlined function. */
    struct source_position position;   /* The line being run, or the call of the next frame. */
};

/* Replaces the contents of frames with the source_frames at addr: the real function, which is
 * always there, and then each function inlined into the one before. */
void source_frames_at(struct binary *binary, uint64_t addr, GArray *frames);
/* Where the real function that begins at addr is defined. */
struct source_position source_definition(struct binary *binary, uint64_t addr);
/* Returns the line that addr belongs to, which may be inlined code. Unless `column` is NULL, sets
 * it to the column, from 1, or to 0 if that is unknown. */
struct source_position source_line_at(struct binary *binary, uint64_t addr, int *column);
/* Sets `unit` to the compilation unit that holds the entries for addr. False if there is none. */
bool source_unit_at(struct binary *binary, uint64_t addr, Dwarf_Die *unit);
/* Where an entry is declared. The unit is the one in the binary, even if the entry is in a .dwo. */
struct source_position source_declaration(struct binary *binary, Dwarf_Die *unit, Dwarf_Die *die);
/* A clause saying why the debug data that exists cannot be read, or NULL. A missing .dwo file is
 * noticed only once an address has led to it. */
const char *source_problem(struct binary *binary);
