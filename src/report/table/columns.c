#include "report/table/columns.h"

struct cell columns_read_name(const struct profile *profile, const void *site)
{
    const struct function *function = site_function(profile, site);
    return (struct cell){ function ? function->name : NULL, NAN };
}
