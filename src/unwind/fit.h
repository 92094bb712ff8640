/* fit: whether the call before a return address can have led to a frame's function. */
#pragma once

#include "unwind/cursor.h"

enum fit { FIT_NO, FIT_POSSIBLE, FIT_YES };

enum fit fit_of_call(const struct cursor *caller, const struct cursor *callee);
