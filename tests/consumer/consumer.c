/* Enters one zone three times. */
#include <tare.h>

int main(void)
{
    for (int i = 0; i < 3; i++) {
        TARE_ZONE("consumed");
    }
    return 0;
}
