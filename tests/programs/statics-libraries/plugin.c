#include "libraries.h"

static volatile long racy_plugin;

void plugin_add(void)
{
    racy_plugin++;
}
