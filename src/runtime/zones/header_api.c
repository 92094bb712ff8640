#include "runtime/zones/header_api.h"

#include "runtime/zones/values.h"
#include "runtime/zones/zone_writer.h"
#include "runtime/zones/zones.h"

#include <errno.h>

static const struct tare_hooks_v1_ hooks_v1 = { zones_begin, zones_end, numbers_on_value,
                                                numbers_on_probe };

static bool has_started;

int64_t marks_start(int socket, const struct book_settings *settings)
{
    if (!scribes_attach(socket, settings) || !zones_start())
        return -ENOMEM;
    /* Now, since a seccomp filter may forbid it later. */
    struct scribe *scribe = scribe_take((uint64_t)__builtin_frame_address(0));
    if (scribe)
        scribe_release(scribe);
    has_started = true;
    return 0;
}

const struct tare_hooks_v1_ *marks_hooks(void)
{
    return has_started ? &hooks_v1 : NULL;
}

void marks_arm(uint64_t addr, bool is_semaphore)
{
    if (is_semaphore)
        ++*(volatile uint16_t *)addr;
    else
        *(const struct tare_hooks_v1_ *volatile *)addr = &hooks_v1;
}

void marks_leave_parent(void)
{
    scribes_detach();
    zones_leave_parent();
}
