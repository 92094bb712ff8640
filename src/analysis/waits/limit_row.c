#include "analysis/waits/limit_row.h"

#include <math.h>

struct limit_row limit_row_of_kind(const char *kind)
{
    const struct location none = { .function = PROFILE_NONE };
    return (struct limit_row){ .location = none,
                               .kind = kind,
                               .function_share = NAN,
                               .activity = ACTIVITY_UNKNOWN,
                               .wait = wait_row_at(none),
                               .hold = { none, .top = none },
                               .thread = PROFILE_NONE,
                               .runnable_share = NAN };
}
