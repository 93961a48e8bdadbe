/* The least and greatest finite elements of a tensor, and counts of the others. */
#pragma once

#include "base/bytes.h"
#include "thneed.h"

/* Extremes are kept as keys: signed integers of the element's width, in the order of the values. Those are
 * exact for every type, and -0.0 lies below 0.0, so the order in which values arrive cannot matter. */
struct extremes {
    int64_t low, high; /* low is the greater if there is no finite value */
    uint64_t count, nans, negative_infinities, positive_infinities;
};

#define NO_EXTREMES ((struct extremes){.low = INT64_MAX, .high = INT64_MIN})

static inline bool extremes_exist(const struct extremes *extremes)
{
    return extremes->low <= extremes->high;
}

/* The bytes must be aligned for the type. Those of an unknown type are only counted. */
struct extremes extremes_of(thneed_type type, struct bytes bytes);
void extremes_merge(struct extremes *total, const struct extremes *part);
/* A long double holds every 64-bit integer on x86-64 and aarch64. */
long double key_value(thneed_type type, int64_t key);
