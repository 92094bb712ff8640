#include "base/fail.h"

#include <errno.h>

static GQuark domain(void)
{
    return g_quark_from_static_string("tare");
}

void *fail(GError **err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(err, g_error_new_valist(domain(), 0, format, args));
    va_end(args);
    return NULL;
}

void *fail_errno(GError **err, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error(err, domain(), cause, "%s: %s", what, g_strerror(cause));
    return NULL;
}
