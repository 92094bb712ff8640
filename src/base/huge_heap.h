/* huge_heap: spares a burst of allocations most of its page faults. */
#pragma once

#include <stddef.h>

/* Asks for the next `size_bytes` that the main thread allocates to come from huge pages. It takes
 * no memory by itself, but malloc gives less back to the system from then on. */
void huge_heap_prepare(size_t size_bytes);
