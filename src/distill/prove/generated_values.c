#include "distill/prove/generated_values.h"

#include "base/half.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SURVEYED_FRAMES = 16 };

/* All that generated values take from the app's: a kernel may not bear just any, as where they are indexes.
 */
struct bounds {
    double low, high;
    bool are_moderate; /* finite, and neither tiny nor huge */
};

/* Of every so many elements, from the first. */
static struct bounds find_bounds(const struct candidate *input, thneed_type type, size_t first, size_t step)
{
    struct bounds bounds = {INFINITY, -INFINITY, true};
    size_t last = input->recorded->sample;
    for (size_t frame = 0; frame <= last; frame += 1 + last / SURVEYED_FRAMES)
        for (size_t i = first; i < input->size / thneed_type_size(type); i += step) {
            double value = element_value(type, input->values[frame].data, i);
            bounds.are_moderate &= value == 0 || (fabs(value) > 0x1p-60 && fabs(value) < 0x1p30);
            bounds.low = isfinite(value) ? fmin(bounds.low, value) : bounds.low;
            bounds.high = isfinite(value) ? fmax(bounds.high, value) : bounds.high;
        }
    return bounds.low <= bounds.high ? bounds : (struct bounds){0, 1, false};
}

/* The power of two at or beyond it. */
static double round_outwards(double bound)
{
    return bound > 0 ? exp2(ceil(log2(bound))) : 0;
}

static void draw_floats(thneed_type type, struct bounds bounds, unsigned short *seed, uint8_t *bytes,
                        size_t size)
{
    double low = -round_outwards(-bounds.low), high = round_outwards(bounds.high);
    high = low == high ? 1 : high;
    for (size_t width = thneed_type_size(type), at = 0; at < size; at += width) {
        double share = erand48(seed), number = (1 - share) * low + share * high;
        float single = (float)number;
        uint16_t half = half_from_double(fmax(fmin(number, HALF_MAX), -HALF_MAX));
        const void *forms[] = {&half, &single, &number};
        memcpy(bytes + at, forms[width / 4], width);
    }
}

static uint64_t draw_integer(struct bounds bounds, unsigned short *seed)
{
    double number = fmin(floor(bounds.low + erand48(seed) * (bounds.high - bounds.low + 1)), bounds.high);
    return number < 0 ? (uint64_t)(int64_t)number : number < 0x1p64 ? (uint64_t)number : UINT64_MAX;
}

/* They may be the parts of wider numbers, so each byte of a word keeps its own bounds, and so does the word.
 */
static void draw_bytes(const struct candidate *input, unsigned short *seed, uint8_t *bytes)
{
    enum { WORD = sizeof(uint32_t) };
    for (size_t lane = 0; lane < WORD; lane++) {
        struct bounds bounds = find_bounds(input, THNEED_TYPE_UINT8, lane, WORD);
        for (size_t at = lane; at < input->size; at += WORD)
            bytes[at] = (uint8_t)draw_integer(bounds, seed);
    }
    double highest = find_bounds(input, THNEED_TYPE_UINT32, 0, 1).high;
    for (size_t word = 0; word < input->size / WORD; word++)
        for (size_t lane = WORD; lane-- > 0 && element_value(THNEED_TYPE_UINT32, bytes, word) > highest;)
            bytes[word * WORD + lane] = 0;
}

struct bytes generate_value(struct arena *arena, const struct candidate *input, thneed_type type,
                            uint64_t number)
{
    uint8_t *bytes = NEW(arena, uint8_t, input->size);
    unsigned short seed[3];
    memcpy(seed, &number, sizeof seed);
    /* Libraries pass any array as bytes. */
    if (thneed_type_size(type) == 1 && input->size % sizeof(float) == 0 &&
        input->size >= MIN_DISTINCTIVE_SIZE && find_bounds(input, THNEED_TYPE_FLOAT32, 0, 1).are_moderate &&
        !input->view.image.type)
        type = THNEED_TYPE_FLOAT32;
    size_t width = thneed_type_size(type);
    if (width == 1) {
        draw_bytes(input, seed, bytes);
        return (struct bytes){bytes, input->size};
    }
    struct bounds bounds = find_bounds(input, type, 0, 1);
    if (type >= THNEED_TYPE_FLOAT16)
        draw_floats(type, bounds, seed, bytes, input->size);
    for (size_t at = 0; type < THNEED_TYPE_FLOAT16 && at < input->size; at += width)
        memcpy(bytes + at, &(uint64_t){draw_integer(bounds, seed)}, width);
    return (struct bytes){bytes, input->size};
}
