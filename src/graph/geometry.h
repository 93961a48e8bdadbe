/* The shapes of images, and of the parts of memory that transfers touch. */
#pragma once

#include "base/bytes.h"
#include "thneed.h"

/* Fields hold OpenCL's constants. All zero describes a plain buffer. */
struct image_layout {
    size_t type, channel_order, channel_type;
    size_t extent[3]; /* as a transfer counts them: an array's layers follow its last dimension */
    size_t row_pitch; /* only for a 2D image over a buffer */
};

/* In a buffer: extent[2] slices of extent[1] rows of extent[0] bytes, from byte origin[0].
 * In an image: a box of pixels, with no pitches. */
struct box {
    size_t origin[3], extent[3];
    size_t row_pitch, slice_pitch;
};

/* 0 for a format that is not known. */
size_t image_pixel_size(const struct image_layout *image);
/* For each channel in memory, the digit of the color's component that it holds. NULL for packed channels,
 * sRGB and the like. */
const char *image_channels(const struct image_layout *image);
/* The type of one channel as the host sees it. */
thneed_type image_element_type(const struct image_layout *image);
struct box image_box(const struct image_layout *image);
size_t image_packed_size(const struct image_layout *image);
/* The bytes from one pixel, row and slice to the next. */
void image_pitches(const struct image_layout *image, size_t pitches[3]);

struct box pixel_box(const size_t origin[3], const size_t extent[3]);
struct box linear_box(size_t offset, size_t size);
/* Gives a buffer's box in its simplest form, so that equal boxes compare equal. Pitches may be 0. */
struct box buffer_box(const size_t origin[3], const size_t extent[3], size_t row_pitch, size_t slice_pitch);
bool box_is_linear(const struct box *box);
/* From a buffer box's first byte to its last. */
struct span box_span(const struct box *box);
/* Tightly packed. */
size_t box_size(const struct box *box, const struct image_layout *image);
