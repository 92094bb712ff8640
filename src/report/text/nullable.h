/* nullable: makes JSON values that are null where the profile's value is unknown. The caller owns
 * each result. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Null for NULL. Bytes that are not UTF-8, as a path or an argument may have, are replaced. */
json_t *nullable_text(const char *text);
json_t *nullable_real(double number);     /* Null unless it is finite. */
json_t *nullable_integer(int64_t number); /* Null for PROFILE_NONE. */
json_t *nullable_line(uint32_t line);     /* Null for 0. */
/* Like nullable_real, but a whole number is written as an integer. A mean need not be whole. */
json_t *nullable_count(double count);
