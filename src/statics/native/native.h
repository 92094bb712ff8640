/* native: the audit of executables, shared libraries, objects and archives. */
#pragma once

#include "statics/link/module_set.h"

/* Adds the variables of a connected set of modules to the audit, with their writers. `runners` is
 * NULL without a profile. */
void native_audit(const struct module_set *set, struct runners *runners, struct audit *audit);
