#include "record/instrument/code_protection.h"

uint32_t protection_of_code(G_GNUC_UNUSED struct binary *binary)
{
    return 0;
}
