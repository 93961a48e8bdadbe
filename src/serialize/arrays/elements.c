#include "serialize/arrays/elements.h"

#include "base/bytes.h"
#include "base/half.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A double cannot hold every 64-bit integer, so whole numbers also carry their exact magnitude. */
struct number {
    double value;
    bool is_whole;
    uint64_t magnitude;
};

static bool is_float(thneed_type type)
{
    return type >= THNEED_TYPE_FLOAT16;
}

static bool is_signed(thneed_type type)
{
    return type == THNEED_TYPE_INT8 || type == THNEED_TYPE_INT16 || type == THNEED_TYPE_INT32 ||
           type == THNEED_TYPE_INT64;
}

static struct number number_of(double value)
{
    if (!(fabs(value) < 0x1p64))
        return (struct number){.value = value};
    uint64_t magnitude = (uint64_t)fabs(value);
    return (struct number){value, (double)magnitude == fabs(value), magnitude};
}

static struct number load(thneed_type type, const uint8_t *element)
{
    double value = element_value(type, element, 0);
    if (type != THNEED_TYPE_INT64 && type != THNEED_TYPE_UINT64)
        return number_of(value);
    uint64_t bits;
    memcpy(&bits, element, sizeof bits);
    return (struct number){value, true, value < 0 ? -bits : bits};
}

static void store_bits(uint8_t *element, size_t size, uint64_t bits)
{
    size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof bits - size : 0;
    memcpy(element, (const uint8_t *)&bits + skipped, size);
}

static void store_float(thneed_type type, uint8_t *element, double value)
{
    if (type == THNEED_TYPE_FLOAT16)
        store_bits(element, sizeof(uint16_t), half_from_double(value));
    else if (type == THNEED_TYPE_FLOAT32)
        memcpy(element, &(float){(float)value}, sizeof(float));
    else
        memcpy(element, &value, sizeof value);
}

static bool convert(thneed_type from_type, const uint8_t *from, thneed_type to_type, uint8_t *to)
{
    if (is_float(from_type) && is_float(to_type)) {
        double value = element_value(from_type, from, 0);
        store_float(to_type, to, value);
        return !isfinite(value) || isfinite(element_value(to_type, to, 0));
    }
    struct number number = load(from_type, from);
    if (is_float(to_type))
        store_float(to_type, to, number.value);
    else if (number.value < 0 && !is_signed(to_type))
        return false;
    else
        store_bits(to, thneed_type_size(to_type), number.value < 0 ? -number.magnitude : number.magnitude);
    struct number stored = load(to_type, to);
    return number.is_whole && stored.is_whole && stored.magnitude == number.magnitude &&
           (stored.value < 0) == (number.value < 0);
}

/* With all the digits that it takes to tell 3.0000000000000004 from 3, and no more. */
static struct short_text format_number(struct number number)
{
    struct short_text result;
    if (number.is_whole) {
        snprintf(result.text, sizeof result.text, "%s%" PRIu64, number.value < 0 ? "-" : "",
                 number.magnitude);
        return result;
    }
    snprintf(result.text, sizeof result.text, "%.15g", number.value);
    if (strtod(result.text, NULL) != number.value)
        snprintf(result.text, sizeof result.text, "%.17g", number.value);
    return result;
}

thneed_status elements_convert(thneed_type from_type, const void *from, thneed_type to_type, void *to,
                               size_t count, size_t *failed)
{
    size_t from_size = thneed_type_size(from_type), to_size = thneed_type_size(to_type);
    if (from_type == to_type) {
        memcpy(to, from, count * to_size);
        return THNEED_OK;
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *element = (const uint8_t *)from + i * from_size;
        if (!convert(from_type, element, to_type, (uint8_t *)to + i * to_size)) {
            *failed = i;
            return FAIL(THNEED_ERROR_USAGE, "%s cannot hold the %s value %s", thneed_type_name(to_type),
                        thneed_type_name(from_type), format_number(load(from_type, element)).text);
        }
    }
    return THNEED_OK;
}
