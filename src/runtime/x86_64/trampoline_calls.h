/* trampoline_calls: what entry traces call, in the middle of the program's own calls. */
#pragma once

#include "channel/timing.h"

#include <stdbool.h>

/* Callers may rely on any register that their callee leaves alone. */
#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))
/* A call would make such a function save every register. */
#define TRAMPOLINE_INLINE static inline __attribute__((always_inline))
/* So a call to another such function is hidden from the compiler. */
#define CALL_KEEPING_REGISTERS(function, ...)                                                      \
    __asm__ volatile("call " #function ::__VA_ARGS__ : "memory")

/* The stack as a trace leaves it. */
struct trampoline_frame {
    uint64_t trampoline_addr, argument;
    uint64_t return_addr; /* The function's. */
};

#define TRAMPOLINE_FRAME() ((volatile struct trampoline_frame *)__builtin_dwarf_cfa())

/* From trampoline_calls.S, which leads to the two below. */
void trampoline_call_arcs(void);
void trampoline_call_timing(void);

void trampoline_call_detour(void); /* From detour_entry.S. */

KEEPS_REGISTERS void arcs_count(void);
KEEPS_REGISTERS void timing_enter(void);

extern uint8_t timing_pool[2 * TIMING_POOL_BYTES];

TRAMPOLINE_INLINE bool timing_is_stub(uint64_t addr)
{
    return addr - (uint64_t)timing_pool < TIMING_POOL_BYTES;
}
