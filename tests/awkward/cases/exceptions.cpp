// What: Throws through 40 frames, rethrows half way and throws inside a destructor; every
//       destructor must run and every exception must reach its handler.
// Exit: 0
// Calls: descend=41000 thrower=2000 release=41000
#include "case.h"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

static long released, rethrown, nested;

extern "C" KEEP void thrower()
{
    burn(45000);
    throw std::runtime_error("expected");
}

extern "C" KEEP void release(int depth)
{
    released++;
    if (depth != 10)
        return;
    try {
        thrower(); // A second exception while the first is in flight.
    } catch (const std::runtime_error &) {
        nested++;
    }
}

struct Guard {
    int depth;
    ~Guard()
    {
        release(depth);
    }
};

extern "C" KEEP void descend(int depth)
{
    Guard guard{ depth };
    if (depth == 0)
        return thrower();
    if (depth != 20)
        return descend(depth - 1);
    try {
        descend(depth - 1);
    } catch (...) {
        rethrown++;
        throw;
    }
}

int main()
{
    long caught = 0;
    for (int i = 0; i < 1000; i++) {
        try {
            descend(40);
        } catch (const std::exception &) {
            caught++;
        }
    }
    CHECK(caught == 1000 && rethrown == 1000 && nested == 1000 && released == 41000);
    printf("caught %ld, released %ld\n", caught, released);
}
