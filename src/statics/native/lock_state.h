/* protection: which code runs under a lock, or only once. A step counts as locked if some way to it
 * takes a lock and does not give it back; which lock, nothing asks. */
#pragma once

#include "statics/native/cfg.h"

/* The last step of code_link: finds what protects each call, and so each routine. */
void protection_spread(const GPtrArray *all);
/* What protects a step within its own routine. */
unsigned protection_at(struct body *body, uint32_t index);
