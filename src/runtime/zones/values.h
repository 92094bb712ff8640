/* values: records values, and the hits and arguments of probes. This is the only part of the
 * runtime that uses floating-point registers, and it leaves their flags and modes as it found
 * them. */
#pragma once

#include "channel/abi.h"
#include "runtime/zones/labels.h"

struct arguments {
    uint64_t types;   /* Four bits for each argument, as in tare.h. */
    uint32_t unknown; /* A bit for each argument that could not be read. */
    uint64_t words[MAX_PROBE_ARGUMENTS];
};

/* Converts the bits of a float to those of a double. */
uint64_t values_widen_float(uint32_t bits);

/* These two are `value` and `probe` of struct tare_hooks_v1_. */
void values_on_value(const char *site, const char *name, size_t size, unsigned flags,
                     double number);
void values_on_probe(const char *name, uint64_t types, ...);
/* Records a hit of the foreign probe "PROVIDER:NAME". */
void values_on_detour(const char *name, const struct arguments *arguments);
