/* IEEE 754 binary16. */
#pragma once

#include <stdint.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_MAX = 65504 };

double half_to_double(uint16_t bits);
/* To the nearest, and to the even one of two. */
uint16_t half_from_double(double value);
