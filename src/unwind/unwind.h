/* unwind: from registers and stack bytes to frames. */
#pragma once

#include "binary/binary.h"
#include "channel/registers.h"

/* One binary's unwind rules, cached by address. The binary must outlive it. */
struct unwind_rules;
struct unwind_rules *unwind_rules_new(struct binary *binary);
void unwind_rules_free(struct unwind_rules *rules); /* Accepts NULL. */

struct unwind_registers {
    uint64_t value[REGISTER_COUNT];
    uint64_t known; /* A bit for each. Of a blocked thread only sp and pc are known. */
};

/* What lies at an address of the process. */
struct unwind_code {
    struct unwind_rules *rules; /* NULL for generated code, which is left by its frame pointer. */
    void *owner;                /* The caller's own; it comes back in the frame. */
    uint64_t addr;              /* In the binary, with copied code mapped back to its origin. */
    int sp_adjust_bytes;        /* See patch_origin. */
};

struct unwind_module {
    struct unwind_rules *rules; /* NULL for one to pass over. */
    uint64_t bias;
};

/* The process, whose memory is untrusted. */
struct unwind_target {
    void *context;
    bool (*read_word)(void *context, uint64_t addr, uint64_t *word);
    bool (*find_code)(void *context, uint64_t addr,
                      struct unwind_code *code); /* False: not code. */
    bool (*find_module)(void *context, size_t index,
                        struct unwind_module *module); /* False: past the last. */
};

struct unwind_frame {
    void *owner;
    uint64_t addr; /* Inside the instruction being run: for a caller, the last byte of its call. */
    uint64_t sp;   /* The stack pointer at that instruction. The frame's own data lies above it. */
};

enum { UNWIND_MAX_FRAMES = 1 << 20 };

/* Replaces the contents of frames with unwind_frames, innermost first; there are none if the first
 * address is not code. Returns whether they reach the root of the thread or coroutine. */
bool unwind_stack(const struct unwind_target *target, const struct unwind_registers *registers,
                  GArray *frames);
