/* Summaries of measured times. */
#pragma once

#include "base/number.h"

#include <stdlib.h>

/* Sorts the values, of which there is at least one. */
static inline double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The least of the sorted values that so many percent of them do not exceed. */
static inline double nearest_rank(const double *sorted, size_t count, size_t percent)
{
    return sorted[(count * percent + 99) / 100 - 1];
}
