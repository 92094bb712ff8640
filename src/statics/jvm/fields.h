/* jvm_fields: makes an entry of the audit for each static field of a program. */
#pragma once

#include "statics/audit.h"
#include "statics/jvm/program.h"

/* Fails on damaged code. */
bool jvm_fields_audit(struct jvm_program *program, struct audit *audit, GError **err);
