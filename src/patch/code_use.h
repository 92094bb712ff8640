/* code_use: signs that a module may read or copy code in a way that the analysis could not follow.
 * They do not stop the module from being patched, but if the program fails they help to explain
 * why. */
#pragma once

#include "patch/plan.h"

enum code_use {
    CODE_USE_MAPS_EXECUTABLE = 1 << 0, /* It makes memory executable, as a copy of code needs. */
    CODE_USE_LOCATES_CODE = 1 << 1,    /* It asks the loader where executable segments lie. */
};

/* Returns the code_use bits of the module for which the plan `counting` was made. */
unsigned code_use_of(const struct plan *counting);
/* Whether `clause`, which says why a module was not counted, is that it reads all its code. Accepts
 * NULL. */
bool code_use_prevented_counting(const char *clause);
