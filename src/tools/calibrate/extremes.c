#include "base/half.h"
#include "base/number.h"
#include "tools/calibrate/parts.h"

/* Counters as narrow as the elements keep the vectors full, and must not overflow within a run. */
enum { RUN_LENGTH = 1 << 14 };

/* A negative float's bits rise as it falls, so all but its sign are flipped. That is its own inverse. */
#define FLOAT_KEY(width, bits) ((int##width##_t)((bits) ^ (((bits) >> ((width)-1)) & INT##width##_MAX)))
#define SIGNED_KEY(width, bits) (bits)
#define UNSIGNED_KEY(width, bits) ((int##width##_t)((bits) ^ INT##width##_MIN))

#define DEFINE_SCAN(name, width, KEY)                                                                        \
    static struct extremes name(const void *elements, size_t count)                                          \
    {                                                                                                        \
        const int##width##_t *bits = elements;                                                               \
        int##width##_t low = INT##width##_MAX, high = INT##width##_MIN;                                      \
        for (size_t i = 0; i < count; i++) {                                                                 \
            int##width##_t key = KEY(width, bits[i]);                                                        \
            low = key < low ? key : low;                                                                     \
            high = key > high ? key : high;                                                                  \
        }                                                                                                    \
        return (struct extremes){.low = low, .high = high, .count = count};                                  \
    }

/* NaNs and infinities have the outermost keys, so the plain scan shows whether there are any to count. */
#define DEFINE_FLOAT_SCAN(width, infinity)                                                                   \
    DEFINE_SCAN(scan_all_float##width, width, FLOAT_KEY)                                                     \
    static struct extremes scan_float##width(const void *elements, size_t count)                             \
    {                                                                                                        \
        struct extremes all = scan_all_float##width(elements, count);                                        \
        if (all.low > ~(infinity) && all.high < (infinity))                                                  \
            return all;                                                                                      \
        const int##width##_t *bits = elements;                                                               \
        int##width##_t low = INT##width##_MAX, high = INT##width##_MIN;                                      \
        uint##width##_t others = 0, below = 0, above = 0;                                                    \
        for (size_t i = 0; i < count; i++) {                                                                 \
            int##width##_t key = FLOAT_KEY(width, bits[i]);                                                  \
            int##width##_t mask = -((bits[i] & (infinity)) == (infinity));                                   \
            int##width##_t for_low = (key & ~mask) | (INT##width##_MAX & mask);                              \
            int##width##_t for_high = (key & ~mask) | (INT##width##_MIN & mask);                             \
            low = for_low < low ? for_low : low;                                                             \
            high = for_high > high ? for_high : high;                                                        \
            others -= mask;                                                                                  \
            below += key == ~(infinity);                                                                     \
            above += key == (infinity);                                                                      \
        }                                                                                                    \
        return (struct extremes){low, high, count, others - below - above, below, above};                    \
    }

/* NOLINTBEGIN(bugprone-narrowing-conversions,bugprone-signed-char-misuse): C widens what it computes with. */
DEFINE_SCAN(scan_int8, 8, SIGNED_KEY)
DEFINE_SCAN(scan_int16, 16, SIGNED_KEY)
DEFINE_SCAN(scan_int32, 32, SIGNED_KEY)
DEFINE_SCAN(scan_int64, 64, SIGNED_KEY)
DEFINE_SCAN(scan_uint8, 8, UNSIGNED_KEY)
DEFINE_SCAN(scan_uint16, 16, UNSIGNED_KEY)
DEFINE_SCAN(scan_uint32, 32, UNSIGNED_KEY)
DEFINE_SCAN(scan_uint64, 64, UNSIGNED_KEY)
DEFINE_FLOAT_SCAN(16, HALF_INFINITY)
DEFINE_FLOAT_SCAN(32, 0x7f800000)
DEFINE_FLOAT_SCAN(64, INT64_C(0x7ff0000000000000))
/* NOLINTEND(bugprone-narrowing-conversions,bugprone-signed-char-misuse) */

static struct extremes (*const scans[])(const void *elements, size_t count) = {
    [THNEED_TYPE_INT8] = scan_int8,       [THNEED_TYPE_UINT8] = scan_uint8,
    [THNEED_TYPE_INT16] = scan_int16,     [THNEED_TYPE_UINT16] = scan_uint16,
    [THNEED_TYPE_INT32] = scan_int32,     [THNEED_TYPE_UINT32] = scan_uint32,
    [THNEED_TYPE_INT64] = scan_int64,     [THNEED_TYPE_UINT64] = scan_uint64,
    [THNEED_TYPE_FLOAT16] = scan_float16, [THNEED_TYPE_FLOAT32] = scan_float32,
    [THNEED_TYPE_FLOAT64] = scan_float64,
};

struct extremes extremes_of(thneed_type type, struct bytes bytes)
{
    struct extremes total = NO_EXTREMES;
    size_t width = thneed_type_size(type), count = bytes.size / width;
    for (size_t done = 0; scans[type] && done < count; done += RUN_LENGTH) {
        struct extremes run = scans[type](bytes.data + done * width, min_size(count - done, RUN_LENGTH));
        extremes_merge(&total, &run);
    }
    total.count = count;
    return total;
}

void extremes_merge(struct extremes *total, const struct extremes *part)
{
    if (extremes_exist(part)) {
        total->low = part->low < total->low ? part->low : total->low;
        total->high = part->high > total->high ? part->high : total->high;
    }
    total->count += part->count;
    total->nans += part->nans;
    total->negative_infinities += part->negative_infinities;
    total->positive_infinities += part->positive_infinities;
}

long double key_value(thneed_type type, int64_t key)
{
    switch (type) {
    case THNEED_TYPE_FLOAT16:
        return element_value(type, &(int16_t){FLOAT_KEY(16, key)}, 0);
    case THNEED_TYPE_FLOAT32:
        return element_value(type, &(int32_t){FLOAT_KEY(32, key)}, 0);
    case THNEED_TYPE_FLOAT64:
        return element_value(type, &(int64_t){FLOAT_KEY(64, key)}, 0);
    case THNEED_TYPE_UINT8:
    case THNEED_TYPE_UINT16:
    case THNEED_TYPE_UINT32:
    case THNEED_TYPE_UINT64:
        return (uint64_t)key + (UINT64_C(1) << (8 * thneed_type_size(type) - 1));
    default:
        return key;
    }
}
