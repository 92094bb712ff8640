/* inclusive: works out each function's total from its own cost and that of the calls it makes. */
#pragma once

#include "formats/intake.h"

/* For a profile of one thread that has stated only arcs. Where functions call each other in a
 * cycle, the arcs' costs overlap, so their totals stay unknown. */
void inclusive_state(struct intake *intake);
