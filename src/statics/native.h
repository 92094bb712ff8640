/* native: the audit of executables, shared libraries, objects and archives. */
#pragma once

#include "binary/linkage.h"
#include "statics/audit.h"

void native_audit(const struct linkage *linkage, struct audit *audit);
