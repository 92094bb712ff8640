#include "unwind/link.h"

/* Every call puts its return address on the stack. */
uint64_t link_recover(G_GNUC_UNUSED struct cursor *cursor)
{
    return 0;
}
