#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

struct host_memory host_linear(const void *pointer, size_t size)
{
    return (struct host_memory){pointer, linear_box(0, size)};
}

struct host_memory host_image(const void *pointer, const struct image_layout *image, const size_t extent[3],
                              size_t row_pitch, size_t slice_pitch)
{
    size_t origin[3] = {0}, bytes[3] = {extent[0] * image_pixel_size(image), extent[1], extent[2]};
    /* The layers of a 1D array are rows to us, but slices to OpenCL. */
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return (struct host_memory){pointer,
                                    buffer_box(origin, bytes, slice_pitch ? slice_pitch : row_pitch, 0)};
    return (struct host_memory){pointer, buffer_box(origin, bytes, row_pitch, slice_pitch)};
}

static size_t row_count(const struct box *box)
{
    return box->extent[1] * box->extent[2];
}

static const uint8_t *row_start(const struct host_memory *memory, size_t row)
{
    const struct box *box = &memory->box;
    return memory->base + box->origin[0] + row / box->extent[1] * box->slice_pitch +
           row % box->extent[1] * box->row_pitch;
}

/* Row by row, since tiles of one picture interleave without touching. */
bool host_overlaps(const struct host_memory *a, const struct host_memory *b)
{
    for (size_t i = 0, j = 0; i < row_count(&a->box) && j < row_count(&b->box);) {
        uintptr_t one = (uintptr_t)row_start(a, i), other = (uintptr_t)row_start(b, j);
        if (one + a->box.extent[0] <= other)
            i++;
        else if (other + b->box.extent[0] <= one)
            j++;
        else
            return true;
    }
    return false;
}

bool host_covers(const struct host_memory *outer, const struct host_memory *inner)
{
    for (size_t i = 0, j = 0; j < row_count(&inner->box); j++) {
        uintptr_t start = (uintptr_t)row_start(inner, j), end = start + inner->box.extent[0];
        while (i < row_count(&outer->box) && (uintptr_t)row_start(outer, i) + outer->box.extent[0] < end)
            i++;
        if (i == row_count(&outer->box) || (uintptr_t)row_start(outer, i) > start)
            return false;
    }
    return true;
}

struct bytes host_in_place(const struct host_memory *memory)
{
    const struct box *box = &memory->box;
    size_t size = box->extent[0] * row_count(box);
    bool is_packed = row_start(memory, row_count(box) - 1) + box->extent[0] == row_start(memory, 0) + size;
    return is_packed ? (struct bytes){row_start(memory, 0), size} : (struct bytes){0};
}

struct bytes host_pack(const struct host_memory *memory)
{
    size_t row_size = memory->box.extent[0], size = row_size * row_count(&memory->box);
    uint8_t *packed = recorder_check(malloc(size));
    for (size_t row = 0; packed && row < row_count(&memory->box); row++)
        memcpy(packed + row * row_size, row_start(memory, row), row_size);
    return (struct bytes){packed, packed ? size : 0};
}
