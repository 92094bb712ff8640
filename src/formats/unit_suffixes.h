/* unit_suffixes: callgrind's and TAU's formats have no units, so tare ends a metric's name with one
 * when it writes them, and removes it when it reads them. */
#pragma once

#include "base/units.h"

#define UNIT_SUFFIX_BYTES "_bytes"

static const char *const unit_suffixes[UNIT_KINDS] = {
    [UNIT_KIND_TIME] = "_ns",
    [UNIT_KIND_BYTES] = UNIT_SUFFIX_BYTES,
    [UNIT_KIND_COUNT] = "",
};
