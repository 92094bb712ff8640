#include "analysis/kernel/faults.h"

static int32_t function_of(const struct profile *profile, const int32_t *responsible,
                           const struct cost *cost)
{
    return location_of_node(profile, responsible[cost->node]).function;
}

static double sum_of(const struct scope *scope, const char *measure, const int32_t *responsible,
                     int32_t function)
{
    double sum = 0;
    if (measures_find(scope->profile, measure) == PROFILE_NONE)
        return 0;
    for (struct spending s = scope_spending(scope, measure); spending_next(&s);)
        if (!responsible || function_of(scope->profile, responsible, s.cost) == function)
            sum += s.value;
    return sum;
}

static struct location find_worst_line(const struct scope *scope, const int32_t *responsible,
                                       int32_t function)
{
    const struct profile *profile = scope->profile;
    struct location location = location_of_function(profile, function);
    double most_s = 0;
    for (struct spending s = scope_spending(scope, MEASURE_FAULTING); spending_next(&s);) {
        if (s.value > most_s && function_of(profile, responsible, s.cost) == function) {
            most_s = s.value;
            location = location_of_responsible(profile, responsible, s.cost->node);
        }
    }
    return location;
}

struct fault_costs faults_of(const struct scope *scope, int32_t function)
{
    g_autofree int32_t *responsible =
        function == PROFILE_NONE ? NULL : location_find_responsible(scope->profile);
    struct fault_costs costs = {
        .location.function = function,
        .cpu_s = sum_of(scope, MEASURE_CPU, responsible, function),
        .faulting_s = sum_of(scope, MEASURE_FAULTING, responsible, function),
        .faults = sum_of(scope, MEASURE_FAULTS, responsible, function),
    };
    if (responsible && costs.faulting_s > 0)
        costs.location = find_worst_line(scope, responsible, function);
    return costs;
}

struct fault_costs faults_find_worst(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    const struct fault_costs none = { .location.function = PROFILE_NONE };
    if (measures_find(profile, MEASURE_FAULTING) == PROFILE_NONE)
        return none;
    g_autofree int32_t *responsible = location_find_responsible(profile);
    g_autofree double *seconds = g_new0(double, profile->functions->len);
    int32_t worst = PROFILE_NONE;
    for (struct spending s = scope_spending(scope, MEASURE_FAULTING); spending_next(&s);) {
        int32_t function = function_of(profile, responsible, s.cost);
        if (function == PROFILE_NONE)
            continue;
        seconds[function] += s.value;
        if (worst == PROFILE_NONE || seconds[function] > seconds[worst])
            worst = function;
    }
    return worst == PROFILE_NONE ? none : faults_of(scope, worst);
}
