/* faults: how much of the CPU time the kernel spent on page faults, and for which function. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"

/* The figures of the stacks for which one function is responsible, or of all stacks. */
struct fault_costs {
    struct location location; /* The function, and its line with the most time in faults. */
    double cpu_s;
    double faulting_s; /* The part of cpu_s in which the kernel served page faults. */
    double faults;
};

/* Returns the figures of `function`, which is responsible as location_find_responsible() says. For
 * PROFILE_NONE it returns those of the whole scope, without a location. */
struct fault_costs faults_of(const struct scope *scope, int32_t function);
/* Returns the figures of the function with the most time in page faults. Its function is
 * PROFILE_NONE if there is none. */
struct fault_costs faults_find_worst(const struct scope *scope);
