/* Built twice, with names of one length, so that both lie at the same address in turn. */
#include <tare.h>

#ifndef NAME
#define NAME "one"
#endif

__attribute__((constructor)) static void load(void)
{
    TARE_ZONE("constructor");
}

void serve(void)
{
    TARE_ZONE(NAME);
    TARE_PROBE(plugin, serve);
}
