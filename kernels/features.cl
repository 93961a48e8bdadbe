/*
 * The feature extractor of model_runner's network.
 *
 * Activations are RGBA half-float images. A slice is the four channels in one pixel, and the slices of a
 * position lie side by side: slice s of (column, row) is the pixel (column * slice_count + s, row).
 */

/* Clang warns about passing a float16 on CPUs without AVX-512, although every call is inlined. */
#pragma clang diagnostic ignored "-Wpsabi"

#define SLICES_PER_ITEM 4

kernel void normalize_pixels(global const uchar *pixels, write_only image2d_t output)
{
    int2 position = (int2)(get_global_id(0), get_global_id(1));
    float grey = pixels[position.y * get_global_size(0) + position.x] / 255.0f;
    write_imagef(output, position, (float4)(grey, 0.0f, 0.0f, 0.0f));
}

/*
 * One work-item computes 16 channels of one position. `filters` is [row][column][input][output], and the
 * sampler's zero border is the padding.
 */
kernel void convolve3x3_relu(read_only image2d_t input, sampler_t zero_border, int input_slices,
                             global const half *filters, global const half *biases,
                             write_only image2d_t output)
{
    int column = get_global_id(0);
    int row = get_global_id(1);
    int group = get_global_id(2);
    int group_count = get_global_size(2);

    float16 sum = vload_half16(group, biases);
    int filter = group;
    for (int y = row - 1; y <= row + 1; y++) {
        for (int x = (column - 1) * input_slices; x < (column + 2) * input_slices; x++) {
            float4 slice = read_imagef(input, zero_border, (int2)(x, y));
            sum += slice.s0 * vload_half16(filter, filters);
            sum += slice.s1 * vload_half16(filter + group_count, filters);
            sum += slice.s2 * vload_half16(filter + 2 * group_count, filters);
            sum += slice.s3 * vload_half16(filter + 3 * group_count, filters);
            filter += 4 * group_count;
        }
    }

    sum = fmax(sum, 0.0f);
    int first = (column * group_count + group) * SLICES_PER_ITEM;
    write_imagef(output, (int2)(first, row), sum.s0123);
    write_imagef(output, (int2)(first + 1, row), sum.s4567);
    write_imagef(output, (int2)(first + 2, row), sum.s89ab);
    write_imagef(output, (int2)(first + 3, row), sum.scdef);
}

/* One work-item computes one slice of one position. */
kernel void max_pool2x2(read_only image2d_t input, write_only image2d_t output)
{
    int column = get_global_id(0);
    int row = get_global_id(1);
    int slice = get_global_id(2);
    int slice_count = get_global_size(2);

    int2 top = (int2)(2 * column * slice_count + slice, 2 * row);
    int2 bottom = top + (int2)(0, 1);
    int2 next_column = (int2)(slice_count, 0);
    float4 top_maximum = fmax(read_imagef(input, top), read_imagef(input, top + next_column));
    float4 bottom_maximum = fmax(read_imagef(input, bottom), read_imagef(input, bottom + next_column));
    write_imagef(output, (int2)(column * slice_count + slice, row), fmax(top_maximum, bottom_maximum));
}
