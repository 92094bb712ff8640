/* jvm: the static fields of class files, jars and folders of them. */
#pragma once

#include "statics/audit.h"

/* By content. Any folder is taken for one of classes. */
bool jvm_recognises(const char *path);
bool jvm_audit(const char *path, struct audit *audit, GError **err);
