#include "unwind/link.h"

/* On x86-64 there is no link register: every call puts its return address on the stack. */
uint64_t link_recover(G_GNUC_UNUSED struct cursor *cursor)
{
    return 0;
}
