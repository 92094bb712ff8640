#include "runtime/hooks.h"

#include "channel/wire.h"

uint64_t hooks_originals[LIBC_FUNCTION_COUNT];

bool hooks_receive_originals(int socket)
{
    uint64_t received[LIBC_FUNCTION_COUNT];
    if (!wire_receive(socket, received, sizeof received))
        return false;
    for (int i = 0; i < LIBC_FUNCTION_COUNT; i++)
        if (received[i])
            hooks_originals[i] = received[i];
    return true;
}
