/* Functions with identical code, which a compiler or linker may fold, beside some that only look as
 * if they had been. */
#include <stdio.h>

#define SUM_BODY                                                                                   \
    {                                                                                              \
        int sum = 0;                                                                               \
        for (int i = 0; i < count; i++)                                                            \
            sum += numbers[i] * i;                                                                 \
        return sum;                                                                                \
    }

__attribute__((noinline)) static int sum_prices(const int *numbers, int count) SUM_BODY
    __attribute__((noinline)) static int sum_weights(const int *numbers, int count) SUM_BODY

/* These are too large to copy, so gcc makes one of them a jump to the other. */
#define REPORT_BODY                                                                                \
    {                                                                                              \
        for (int i = 0; i < count; i++) {                                                          \
            if (numbers[i] == -1)                                                                  \
                printf("first %d %d\n", i, count);                                                 \
            if (numbers[i] == -20)                                                                 \
                printf("second %d %d\n", count, i);                                                \
            if (numbers[i] == -300)                                                                \
                printf("third %d %d\n", i, i);                                                     \
            if (numbers[i] == -4000)                                                               \
                printf("fourth %d %d\n", count, count);                                            \
            if (numbers[i] == -50000)                                                              \
                printf("fifth %d %d\n", i + count, i);                                             \
        }                                                                                          \
    }

    void report_prices(const int *numbers, int count) REPORT_BODY
    void report_weights(const int *numbers, int count) REPORT_BODY

    /* It has the same type as the two sums, and is deleted because its result is unused. */
    __attribute__((noinline)) static int discarded(const int *numbers, int count)
{
    return numbers[count];
}

__attribute__((noinline)) int lone(const int *numbers, int count)
{
    return numbers[count] * 3;
}

int lone_by_another_name(const int *numbers, int count) __attribute__((alias("lone")));
int lone_but_weak(const int *numbers, int count) __attribute__((weak, alias("lone")));

int table[100];
void (*volatile reports[])(const int *, int) = { report_prices, report_weights };

int main(int argc, __attribute__((unused)) char **argv)
{
    long total = lone(table, argc);
    discarded(table, argc);
    if (argc > 5)
        total += sum_prices(table, argc);
    for (int i = 0; i < 5000; i++) {
        table[i % 100] = i;
        total += sum_weights(table, i % 50 + argc);
    }
    reports[1](table, argc);
    return total == 0;
}
