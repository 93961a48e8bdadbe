#include "trial/comparison.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

static double error_of(double actual, double expected)
{
    if (actual == expected || (isnan(actual) && isnan(expected)))
        return 0;
    return isfinite(actual) && isfinite(expected) ? fabs(actual - expected) : INFINITY;
}

struct difference compare_elements(thneed_type type, struct bytes actual, struct bytes expected,
                                   double tolerance)
{
    size_t width = thneed_type_size(type), common = min_size(actual.size, expected.size) / width;
    struct difference difference = {max_size(actual.size, expected.size) / width, .first = NONE};
    if (bytes_equal(actual, expected))
        return difference;
    double errors = 0, magnitudes = 0;
    for (size_t i = 0; i < common; i++) {
        double wanted = element_value(type, expected.data, i);
        magnitudes += isfinite(wanted) ? wanted * wanted : 0;
        if (memcmp(actual.data + i * width, expected.data + i * width, width) == 0)
            continue;
        double error = error_of(element_value(type, actual.data, i), wanted);
        errors += error * error;
        difference.largest = fmax(difference.largest, error);
        difference.differing++;
        bool is_near = tolerance > 0 && type >= THNEED_TYPE_FLOAT16 && isfinite(error) &&
                       error <= tolerance * fmax(1, fabs(wanted));
        if (!is_near && difference.beyond++ == 0)
            difference.first = i;
    }
    difference.differing += difference.count - common;
    difference.beyond += difference.count - common;
    difference.first = min_size(difference.first, common < difference.count ? common : NONE);
    difference.relative = errors > 0 ? sqrt(errors / magnitudes) : 0;
    if (type == THNEED_TYPE_UNKNOWN)
        difference.largest = difference.relative = NAN;
    return difference;
}
