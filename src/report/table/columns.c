#include "report/table/columns.h"

struct cell columns_read_name(const struct profile *profile, const void *location)
{
    const struct function *function = location_function(profile, location);
    return (struct cell){ function ? function->name : NULL, NAN };
}
