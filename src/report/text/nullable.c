#include "report/text/nullable.h"

#include "profile/profile.h"

#include <math.h>

json_t *nullable_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *nullable_real(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *nullable_integer(int64_t number)
{
    return number == PROFILE_NONE ? json_null() : json_integer(number);
}

json_t *nullable_line(uint32_t line)
{
    return line ? json_integer(line) : json_null();
}

json_t *nullable_count(double count)
{
    return count == floor(count) && fabs(count) < 0x1p63 ? json_integer((json_int_t)count)
                                                         : nullable_real(count);
}
