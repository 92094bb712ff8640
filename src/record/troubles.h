/* troubles: turns the problems that a process's runtime has reported into notes for the user. */
#pragma once

#include "record/subject.h"

void troubles_note(const struct subject *subject, struct ledger *ledger);
