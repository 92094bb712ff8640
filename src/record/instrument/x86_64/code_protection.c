#include "record/instrument/code_protection.h"

uint32_t code_protection_flags(G_GNUC_UNUSED struct binary *binary)
{
    return 0;
}
