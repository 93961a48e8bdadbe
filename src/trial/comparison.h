/* How far two arrays of one type are apart. */
#pragma once

#include "base/bytes.h"
#include "thneed.h"

struct difference {
    size_t count;     /* of elements; of bytes, if the type is unknown */
    size_t differing; /* in any bit */
    size_t beyond;    /* the tolerance */
    size_t first;     /* of the latter, or NONE */
    /* Infinite where only one side is finite, and NaN for an unknown type. */
    double largest;
    double relative; /* the errors' root mean square over that of the expected values */
};

/* A float is within a tolerance above 0 if its error is at most that times the larger of 1 and its expected
 * magnitude. All else must have the same bits. Elements that only one side has differ. */
struct difference compare_elements(thneed_type type, struct bytes actual, struct bytes expected,
                                   double tolerance);
