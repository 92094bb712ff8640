/* values: values, and the hits and arguments of probes. This is the only part of the runtime that
 * uses floating-point registers, and it leaves their flags and modes as it found them. */
#pragma once

#include "channel/abi.h"
#include "runtime/zones/labels.h"

struct arguments {
    uint64_t types;   /* As in tare.h. */
    uint32_t unknown; /* A bit for each that could not be read. */
    uint64_t words[MAX_PROBE_ARGUMENTS];
};

uint64_t values_widen_float(uint32_t bits); /* To a double's bits. */

void values_on_value(const char *site, const char *name, size_t size, unsigned flags,
                     double number);
void values_on_probe(const char *name, uint64_t types, ...);
void values_on_detour(const char *name, const struct arguments *arguments);
