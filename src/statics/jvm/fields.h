/* fields: turns each static field of a JVM program into an entry of the audit, with its class,
 * remark and writers. */
#pragma once

#include "statics/audit.h"
#include "statics/jvm/program.h"

/* Fails if a method's code is damaged. */
bool jvm_fields_audit(struct jvm_program *program, struct audit *audit, GError **err);
