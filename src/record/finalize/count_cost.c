/* A count is cheap while the function's trampoline and counter stay in the processor's caches. In a
 * large program, such as a compiler, many do not. So calls of each thread's most called functions
 * are taken as cheap, and all other calls as slow. The constants are fitted to `make bench`. */
#include "record/finalize/count_cost.h"

#include "profile/profile.h"

#include <math.h>

enum { HOT_FUNCTIONS = 256, SIZE_CLASSES = 65 };
static const double hot_cost_s = 0.3e-9, cold_cost_s = 2.3e-9;

/* The functions whose counts have the same number of bits. They stand in for a sort. */
struct size_class {
    double functions, calls;
};

static double cold_calls_of(const struct count *first, const struct count *end)
{
    struct size_class classes[SIZE_CLASSES] = { 0 };
    for (const struct count *count = first; count < end; count++) {
        struct size_class *class = &classes[g_bit_storage((gulong)count->calls)];
        class->functions++;
        class->calls += (double)count->calls;
    }
    double room = HOT_FUNCTIONS, cold_calls = 0;
    for (int bits = SIZE_CLASSES - 1; bits > 0; bits--) {
        if (classes[bits].functions > room)
            cold_calls += classes[bits].calls * (1 - room / classes[bits].functions);
        room = fmax(room - classes[bits].functions, 0);
    }
    return cold_calls;
}

double count_cost_mean_s(const GArray *counts)
{
    const struct count *rows = (const struct count *)counts->data;
    double calls = 0, cold_calls = 0;
    for (guint first = 0, end = 0; first < counts->len; first = end) {
        for (; end < counts->len && rows[end].thread == rows[first].thread; end++)
            calls += (double)rows[end].calls;
        cold_calls += cold_calls_of(rows + first, rows + end);
    }
    return hot_cost_s + (calls > 0 ? (cold_cost_s - hot_cost_s) * cold_calls / calls : 0);
}
