/* code_use: signs that a module may read or copy code in a way that planning could not follow. They
 * do not stop it from being patched, but may explain why it has failed. */
#pragma once

#include "patch/plan.h"

enum code_use {
    CODE_USE_MAPS_EXECUTABLE = 1 << 0, /* It makes memory executable, as a copy of code needs. */
    CODE_USE_LOCATES_CODE = 1 << 1,    /* It asks the loader where executable segments lie. */
};

/* Returns the code_use bits of the module that a plan for counting was made for. */
unsigned code_use_of(const struct plan *counting);
/* Whether `clause`, which says why a module was not counted, is that it reads all its code. Accepts
 * NULL. */
bool code_use_prevented_counting(const char *clause);
