/* abi: the types and constants that include/tare.h compiles into programs. TARE_DISABLE leaves out
 * the macros that would record zones in tare itself. */
#pragma once

#define TARE_DISABLE
#include <tare.h>
