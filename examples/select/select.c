/* Finds the k-th largest of an array in two ways: by sorting it, and by median of medians.
 *
 * Both lean on interchange(), which takes about a nanosecond and is called 80 million times. A
 * profiler that reads a clock at each call mostly measures itself here, and one that only samples
 * cannot say how often it ran.
 *
 * Usage: select [ROUNDS] */
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000000, GROUP = 5, DEFAULT_ROUNDS = 4 };

__attribute__((noinline)) void interchange(int *a, int *b)
{
    int kept = *a;
    *a = *b;
    *b = kept;
}

/* Moves the values larger than values[pivot] to the front and the pivot behind them. Returns its
 * new place. */
int partition(int *values, int count, int pivot)
{
    int last = count - 1, larger = 0;
    interchange(&values[pivot], &values[last]);
    for (int i = 0; i < last; i++)
        if (values[i] > values[last])
            interchange(&values[i], &values[larger++]);
    interchange(&values[larger], &values[last]);
    return larger;
}

/* Largest first. */
void quicksort(int *values, int count)
{
    if (count < 2)
        return;
    int place = partition(values, count, count / 2);
    quicksort(values, place);
    quicksort(values + place + 1, count - place - 1);
}

void insertion_sort(int *values, int count)
{
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && values[j] > values[j - 1]; j--)
            interchange(&values[j], &values[j - 1]);
}

/* Leaves the k-th largest, counting from 0, in values[k]. It takes linear time, because the median
 * of the groups' medians is a pivot with at least 3 in 10 of the values on either side. */
void median_of_medians(int *values, int count, int k)
{
    while (count > GROUP) {
        int medians = 0;
        for (int first = 0; first + GROUP <= count; first += GROUP) {
            insertion_sort(values + first, GROUP);
            interchange(&values[medians++], &values[first + GROUP / 2]);
        }
        median_of_medians(values, medians, medians / 2);
        int place = partition(values, count, medians / 2);
        if (k == place)
            return;
        if (k < place) {
            count = place;
        } else {
            values += place + 1;
            count -= place + 1;
            k -= place + 1;
        }
    }
    insertion_sort(values, count);
}

/* The same seed gives the same values everywhere. */
void fill(int *values, int count, unsigned long long seed)
{
    for (int i = 0; i < count; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        values[i] = (int)(seed >> 33);
    }
}

int main(int argc, char **argv)
{
    static int sorted[COUNT], selected[COUNT];
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_ROUNDS;
    for (long round = 1; round <= rounds; round++) {
        int k = (int)(COUNT * round / (rounds + 1));
        fill(sorted, COUNT, round);
        quicksort(sorted, COUNT);
        fill(selected, COUNT, round);
        median_of_medians(selected, COUNT, k);
        printf("rank %d of %d: %d by quicksort, %d by median of medians\n", k + 1, COUNT, sorted[k],
               selected[k]);
        if (sorted[k] != selected[k])
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
