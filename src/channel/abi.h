/* abi: what include/tare.h compiles into programs, without the macros that use it. */
#pragma once

#define TARE_DISABLE
#include <tare.h>
