#include "base/number.h"
#include "tools/calibrate/parts.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_COLORS = 4, SHORTEST_RUN = 8 };

struct channels channels_create(struct arena *arena, const size_t *sizes, size_t rank, size_t axis)
{
    size_t first = 0;
    while (first + 1 < rank && sizes[first] == 1)
        first++;
    if (axis == NONE && first + 1 < rank)
        axis = sizes[rank - 1] <= MOST_COLORS || rank == 2 ? rank - 1 : first + 2 == rank ? first - 1 : first;
    if (axis >= rank)
        return (struct channels){0};
    struct channels channels = {rank, .axis = axis, NEW(arena, double, sizes[axis]),
                                NEW(arena, double, sizes[axis])};
    memcpy(channels.sizes, sizes, rank * sizeof *sizes);
    for (size_t i = 0; i < sizes[axis]; i++) {
        channels.lows[i] = INFINITY;
        channels.highs[i] = -INFINITY;
    }
    return channels;
}

/* Adding 0 makes the two zeros one, so the order of the records cannot matter. */
static void widen(struct channels *channels, size_t channel, double low, double high)
{
    channels->lows[channel] = low < channels->lows[channel] ? low + 0.0 : channels->lows[channel];
    channels->highs[channel] = high > channels->highs[channel] ? high + 0.0 : channels->highs[channel];
}

void channels_add(struct channels *channels, thneed_type type, struct bytes bytes)
{
    size_t width = thneed_type_size(type), run = 1, count = 1;
    for (size_t axis = 0; axis < channels->rank; axis++) {
        count *= channels->sizes[axis];
        run *= axis > channels->axis ? channels->sizes[axis] : 1;
    }
    if (!channels->rank || !type || count * width != bytes.size)
        return;
    for (size_t start = 0, channel = 0; start < count; start += run) {
        if (run >= SHORTEST_RUN) {
            struct extremes found =
                extremes_of(type, (struct bytes){bytes.data + start * width, run * width});
            if (extremes_exist(&found))
                widen(channels, channel, (double)key_value(type, found.low),
                      (double)key_value(type, found.high));
        }
        for (size_t i = start; run < SHORTEST_RUN && i < start + run; i++) {
            double value = element_value(type, bytes.data, i);
            if (isfinite(value))
                widen(channels, channel, value, value);
        }
        channel = channel + 1 == channels->sizes[channels->axis] ? 0 : channel + 1;
    }
}

void channels_merge(struct channels *total, const struct channels *part)
{
    for (size_t i = 0; total->rank && i < total->sizes[total->axis]; i++)
        widen(total, i, part->lows[i], part->highs[i]);
}

struct quantization quantize_to_int8(double low, double high, bool is_symmetric)
{
    low = fmin(low, 0);
    high = fmax(high, 0);
    double scale = is_symmetric ? fmax(-low, high) / INT8_MAX : high / UINT8_MAX - low / UINT8_MAX;
    if (scale < FLT_MIN)
        return (struct quantization){1, 0};
    return (struct quantization){(float)fmin(scale, FLT_MAX),
                                 is_symmetric ? 0 : (int)nearbyint(INT8_MIN - low / scale)};
}
