/* The smallest uses, for reading their machine code. */
#include <tare.h>

int work(int);

int plain(int x)
{
    return work(x) + 1;
}

int zone(int x)
{
    TARE_ZONE("zone");
    return work(x) + 1;
}

int value(int x)
{
    TARE_VALUE("value", x * x);
    return work(x) + 1;
}

int probe(int x)
{
    TARE_PROBE(idle, probe, x * x);
    return work(x) + 1;
}
