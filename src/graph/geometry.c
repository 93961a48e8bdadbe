#include "graph/geometry.h"

#include <CL/cl.h>

static size_t channel_count(size_t order)
{
    switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return 1;
    case CL_RG:
    case CL_RA:
    case CL_Rx:
        return 2;
    case CL_RGB:
    case CL_sRGB:
    case CL_RGx:
        return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_sRGBA:
    case CL_sBGRA:
    case CL_RGBx:
    case CL_sRGBx:
        return 4;
    default:
        return 0;
    }
}

static const struct channel_type {
    size_t constant;
    thneed_type element;
    uint8_t size;
    bool packed; /* all channels share one element */
} channel_types[] = {
    {CL_SNORM_INT8, THNEED_TYPE_INT8, 1, false},        {CL_SIGNED_INT8, THNEED_TYPE_INT8, 1, false},
    {CL_UNORM_INT8, THNEED_TYPE_UINT8, 1, false},       {CL_UNSIGNED_INT8, THNEED_TYPE_UINT8, 1, false},
    {CL_SNORM_INT16, THNEED_TYPE_INT16, 2, false},      {CL_SIGNED_INT16, THNEED_TYPE_INT16, 2, false},
    {CL_UNORM_INT16, THNEED_TYPE_UINT16, 2, false},     {CL_UNSIGNED_INT16, THNEED_TYPE_UINT16, 2, false},
    {CL_SIGNED_INT32, THNEED_TYPE_INT32, 4, false},     {CL_UNSIGNED_INT32, THNEED_TYPE_UINT32, 4, false},
    {CL_HALF_FLOAT, THNEED_TYPE_FLOAT16, 2, false},     {CL_FLOAT, THNEED_TYPE_FLOAT32, 4, false},
    {CL_UNORM_SHORT_565, THNEED_TYPE_UINT16, 2, true},  {CL_UNORM_SHORT_555, THNEED_TYPE_UINT16, 2, true},
    {CL_UNORM_INT_101010, THNEED_TYPE_UINT32, 4, true}, {CL_UNORM_INT_101010_2, THNEED_TYPE_UINT32, 4, true},
};

static struct channel_type find_channel_type(const struct image_layout *image)
{
    for (size_t i = 0; i < COUNT_OF(channel_types); i++)
        if (channel_types[i].constant == image->channel_type)
            return channel_types[i];
    return (struct channel_type){0};
}

size_t image_pixel_size(const struct image_layout *image)
{
    struct channel_type type = find_channel_type(image);
    size_t channels = channel_count(image->channel_order);
    return type.size * (type.packed ? min_size(channels, 1) : channels);
}

thneed_type image_element_type(const struct image_layout *image)
{
    return find_channel_type(image).element;
}

struct box image_box(const struct image_layout *image)
{
    return (struct box){.extent = {image->extent[0], image->extent[1], image->extent[2]}};
}

struct box pixel_box(const size_t origin[3], const size_t extent[3])
{
    return (struct box){{origin[0], origin[1], origin[2]}, {extent[0], extent[1], extent[2]}, 0, 0};
}

struct box linear_box(size_t offset, size_t size)
{
    return (struct box){.origin = {offset}, .extent = {size, 1, 1}};
}

struct box buffer_box(const size_t origin[3], const size_t extent[3], size_t row_pitch, size_t slice_pitch)
{
    row_pitch = row_pitch ? row_pitch : extent[0];
    slice_pitch = slice_pitch ? slice_pitch : row_pitch * extent[1];
    size_t offset = origin[2] * slice_pitch + origin[1] * row_pitch + origin[0];
    bool rows_touch = extent[1] == 1 || row_pitch == extent[0];
    bool slices_touch = extent[2] == 1 || slice_pitch == extent[0] * extent[1];
    if (rows_touch && slices_touch)
        return linear_box(offset, extent[0] * extent[1] * extent[2]);
    return (struct box){{offset}, {extent[0], extent[1], extent[2]}, row_pitch, slice_pitch};
}

bool box_is_linear(const struct box *box)
{
    return box->extent[1] == 1 && box->extent[2] == 1;
}

struct span box_span(const struct box *box)
{
    size_t last_row = add_sizes(multiply_sizes(box->extent[2] - 1, box->slice_pitch),
                                multiply_sizes(box->extent[1] - 1, box->row_pitch));
    return (struct span){box->origin[0], add_sizes(add_sizes(box->origin[0], last_row), box->extent[0])};
}

size_t box_size(const struct box *box, const struct image_layout *image)
{
    size_t size = image->type ? image_pixel_size(image) : 1;
    for (size_t axis = 0; axis < 3; axis++)
        size = multiply_sizes(size, box->extent[axis]);
    return size;
}

void image_pitches(const struct image_layout *image, size_t pitches[3])
{
    pitches[0] = image_pixel_size(image);
    pitches[1] = image->row_pitch ? image->row_pitch : pitches[0] * image->extent[0];
    pitches[2] = pitches[1] * image->extent[1];
}

size_t image_packed_size(const struct image_layout *image)
{
    struct box box = image_box(image);
    return box_size(&box, image);
}

const char *image_channels(const struct image_layout *image)
{
    /* From CL_R on */
    static const char orders[][5] = {"0", "3", "01", "03", "", "0123", "2103", "3012", "0", "0",
                                     "",  "",  "",   "0",  "", "",     "",     "",     "",  "3210"};
    size_t order = image->channel_order - CL_R, type = image->channel_type;
    bool is_packed = (type >= CL_UNORM_SHORT_565 && type <= CL_UNORM_INT_101010) || type > CL_FLOAT;
    return order < COUNT_OF(orders) && *orders[order] && !is_packed ? orders[order] : NULL;
}
