/* entry: one printed line of a table. It refers to one of the view's rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct entry {
    int32_t row;
    int32_t indent;    /* Its level of indentation in a tree. */
    int32_t skipped;   /* How many frames of recursion were left out just above it. */
    bool starts_block; /* It is the first row of a block in the call graph. */
    double cumulative;
};
