/* Copies and fills. */
#include "base/half.h"
#include "replay/cpu/session.h"

#include <CL/cl.h>
#include <math.h>
#include <string.h>

struct rows rows_of_box(uint8_t *memory, const struct image_layout *image, const struct box *box)
{
    size_t pitches[3] = {1, box->row_pitch, box->slice_pitch};
    if (image->type)
        image_pitches(image, pitches);
    for (size_t axis = 0; axis < 3; axis++)
        memory += box->origin[axis] * pitches[axis];
    return (struct rows){memory,    box->extent[0] * pitches[0], box->extent[1], box->extent[2], pitches[1],
                         pitches[2]};
}

struct rows rows_packed(const void *memory, struct rows like)
{
    like.start = (uint8_t *)memory;
    like.row_pitch = like.row_size;
    like.slice_pitch = like.row_size * like.row_count;
    return like;
}

static uint8_t *row_at(const struct rows *rows, size_t row)
{
    return rows->start + row / rows->row_count * rows->slice_pitch + row % rows->row_count * rows->row_pitch;
}

void rows_copy(struct rows to, struct rows from)
{
    if (to.row_size > from.row_size)
        to = rows_packed(to.start, from);
    else if (from.row_size > to.row_size)
        from = rows_packed(from.start, to);
    for (size_t row = 0; row < to.row_count * to.slice_count; row++)
        memmove(row_at(&to, row), row_at(&from, row), to.row_size);
}

static uint32_t normalized(float value, float least, float scale)
{
    return (uint32_t)(int32_t)rintf(isnan(value) ? 0 : fminf(fmaxf(value, least), 1) * scale);
}

static uint32_t encode_channel(size_t type, size_t size, const uint8_t *component)
{
    union {
        float real;
        int32_t whole;
        uint32_t bits;
    } value;
    memcpy(&value, component, sizeof value);
    int64_t most = ((int64_t)1 << 8 * size) - 1;
    if (type == CL_SNORM_INT8 || type == CL_SNORM_INT16)
        return normalized(value.real, -1, (float)(most >> 1));
    if (type == CL_UNORM_INT8 || type == CL_UNORM_INT16)
        return normalized(value.real, 0, (float)most);
    if (type == CL_SIGNED_INT8 || type == CL_SIGNED_INT16)
        return (uint32_t)(value.whole > most / 2      ? most / 2
                          : value.whole < ~(most / 2) ? ~(most / 2)
                                                      : value.whole);
    if (type == CL_UNSIGNED_INT8 || type == CL_UNSIGNED_INT16)
        return (uint32_t)min_size(value.bits, (size_t)most);
    return type == CL_HALF_FLOAT ? half_from_double(value.real) : value.bits;
}

void rows_fill(struct rows to, const struct image_layout *image, struct bytes pattern)
{
    uint8_t pixel[FILL_COLOR_SIZE];
    const char *channels = image->type ? image_channels(image) : NULL;
    if (channels) {
        size_t size = thneed_type_size(image_element_type(image));
        for (size_t i = 0; channels[i]; i++) {
            uint32_t bits = encode_channel(image->channel_type, size,
                                           pattern.data + sizeof bits * (size_t)(channels[i] - '0'));
            memcpy(pixel + i * size, &bits, size);
        }
        pattern = (struct bytes){pixel, image_pixel_size(image)};
    }
    for (size_t row = 0; row < to.row_count * to.slice_count; row++) {
        uint8_t *start = row_at(&to, row);
        memcpy(start, pattern.data, pattern.size);
        for (size_t done = pattern.size; done < to.row_size; done *= 2)
            memcpy(start + done, start, min_size(done, to.row_size - done));
    }
}
