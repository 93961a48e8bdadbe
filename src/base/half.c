#include "base/half.h"

#include <math.h>

double half_to_double(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

uint16_t half_from_double(double value)
{
    enum { NOT_A_NUMBER = 0x7e00, LOWEST_EXPONENT = -14 };
    int sign = signbit(value) ? HALF_SIGN : 0;
    double magnitude = fabs(value);
    if (!(magnitude < 0x1p16))
        return (uint16_t)(sign | (isnan(value) ? NOT_A_NUMBER : HALF_INFINITY));
    int exponent = magnitude < 0x1p-14 ? LOWEST_EXPONENT : ilogb(magnitude);
    /* The leading one, and a carry out of the fraction, both add to the exponent's field. */
    return (uint16_t)(sign | (((exponent - LOWEST_EXPONENT) << 10) + lrint(ldexp(magnitude, 10 - exponent))));
}
