#include "libraries.h"

static volatile long racy_inner, under_distant_lock;

void inner_add(void)
{
    racy_inner++;
}

void inner_add_unlocked(void)
{
    under_distant_lock++;
}
