/* code_protection: what a processor adds to the permissions of code. */
#pragma once

#include "binary/binary.h"

/* The flags of mprotect, other than the usual three, with which the loader maps this one's code. */
uint32_t code_protection_flags(struct binary *binary);
