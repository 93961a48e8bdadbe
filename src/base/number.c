#include "base/number.h"

#include "base/bytes.h"
#include "base/half.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double element_value(thneed_type type, const void *elements, size_t index)
{
    union {
        int8_t int8;
        uint8_t uint8;
        int16_t int16;
        uint16_t uint16;
        int32_t int32;
        uint32_t uint32;
        int64_t int64;
        uint64_t uint64;
        float float32;
        double float64;
    } element = {0};
#define LOAD(field)                                                                                          \
    (memcpy(&element, (const uint8_t *)elements + index * sizeof element.field, sizeof element.field),       \
     element.field)
    switch (type) {
    case THNEED_TYPE_INT8:
        return LOAD(int8);
    case THNEED_TYPE_INT16:
        return LOAD(int16);
    case THNEED_TYPE_UINT16:
        return LOAD(uint16);
    case THNEED_TYPE_INT32:
        return LOAD(int32);
    case THNEED_TYPE_UINT32:
        return LOAD(uint32);
    case THNEED_TYPE_INT64:
        return (double)LOAD(int64);
    case THNEED_TYPE_UINT64:
        return (double)LOAD(uint64);
    case THNEED_TYPE_FLOAT16:
        return half_to_double(LOAD(uint16));
    case THNEED_TYPE_FLOAT32:
        return LOAD(float32);
    case THNEED_TYPE_FLOAT64:
        return LOAD(float64);
    default:
        return LOAD(uint8);
    }
}

bool parse_count(const char *text, size_t *count)
{
    static const char units[] = "KMG";
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    *count = strtoul(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        *count = multiply_sizes(*count, (size_t)1 << 10 * (unit - units + 1));
        end++;
    }
    return *end == 0 && *count != SIZE_MAX;
}

struct short_text format_size(size_t bytes)
{
    struct short_text result;
    if (bytes < 100000)
        snprintf(result.text, sizeof result.text, "%zu byte%s", bytes, plural(bytes));
    else
        snprintf(result.text, sizeof result.text, "%.1f MB", (double)bytes / 1e6);
    return result;
}

int compare_doubles(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return a < b ? -1 : a > b;
}
