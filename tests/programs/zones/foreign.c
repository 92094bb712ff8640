/* Probes made with <sys/sdt.h>, whose sites are one-byte nops and whose arguments lie anywhere. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#include <stdio.h>

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short
SEMAPHORE other_kinds_semaphore, other_guarded_semaphore, other_tiny_semaphore,
    other_first_semaphore, other_second_semaphore;

static volatile short global = -7;
static int table[4] = { 10, 20, 30, 40 };

__attribute__((noinline)) static void tiny(void)
{
    STAP_PROBE(other, tiny);
}

int main(int argc, char **argv)
{
    double sum = 0;
    int guarded = 0;
    for (int i = 0; i < 1000; i++) {
        signed char small = (signed char)(-argc - i % 2);
        table[i % 4] += argc - 1;
        sum += i * 0.5;
        STAP_PROBE6(other, kinds, i, small, global, table[i % 4], 42, argv);
        STAP_PROBE1(other, first, i);
        STAP_PROBE1(other, second, -i);
        if (other_guarded_semaphore) {
            STAP_PROBE(other, guarded);
            guarded++;
        }
        tiny();
    }
    printf("sum %.1f\nguarded %d\n", sum, guarded);
}
