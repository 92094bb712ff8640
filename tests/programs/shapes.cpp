/* Spends its time in functions whose names are mangled, called back from libc's qsort. */
#include "clocks.h"

#include <cstdlib>

namespace shapes
{
template <typename T> struct Circle {
    __attribute__((noinline)) static T area(T radius)
    {
        SPIN(0.05);
        return 3 * radius * radius;
    }
};

KEEP int compare(const void *, const void *)
{
    return Circle<int>::area(1) - (int)Circle<double>::area(1);
}
} // namespace shapes

int main()
{
    int pair[2] = {};
    for (int i = 0; i < 3; i++)
        qsort(pair, 2, sizeof *pair, shapes::compare);
}
