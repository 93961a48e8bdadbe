/* The kernels that the test apps share for images. */

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define X ((int)get_global_id(0))
#define XY ((int2)(X, (int)get_global_id(1)))
#define XYZ ((int4)(XY, (int)get_global_id(2), 0))

#define ADD_IMAGES(name, type, place)                                                                        \
    kernel void name(write_only type out, read_only type a, read_only type b)                                \
    {                                                                                                        \
        write_imageui(out, place, (read_imageui(a, place).yzwx * 3 + read_imageui(b, place)) & 255);         \
    }

ADD_IMAGES(add_1d, image1d_t, X)
ADD_IMAGES(add_1d_buffer, image1d_buffer_t, X)
ADD_IMAGES(add_1d_array, image1d_array_t, XY)
ADD_IMAGES(add_2d, image2d_t, XY)
ADD_IMAGES(add_2d_array, image2d_array_t, XYZ)
ADD_IMAGES(add_3d, image3d_t, XYZ)

uint fold(uint sum, uint4 pixel)
{
    return (((sum * 31 + pixel.x) * 31 + pixel.y) * 31 + pixel.z) * 31 + pixel.w;
}

/* `kind` is 0 for formats read as floats, 1 for signed and 2 for unsigned integers. */
kernel void fold_2d(global uint *sums, read_only image2d_t image, int kind)
{
    int2 place = (int2)(X % get_image_width(image), X / get_image_width(image) % get_image_height(image));
    if (kind == 0)
        sums[X] = fold(sums[X], as_uint4(read_imagef(image, place)));
    else if (kind == 1)
        sums[X] = fold(sums[X], as_uint4(read_imagei(image, place)));
    else
        sums[X] = fold(sums[X], read_imageui(image, place));
}

/* PoCL 3.1 has no get_image_width for this type. */
kernel void fold_view(global uint *sums, read_only image1d_buffer_t image, int width)
{
    sums[X] = fold(sums[X], read_imageui(image, X % width));
}

kernel void paint(write_only image2d_t image, global const uchar4 *pixels)
{
    int2 place = (int2)(X % get_image_width(image), X / get_image_width(image));
    write_imagef(image, place, convert_float4(pixels[X]) / 256);
}

/* Some of the places lie outside the image, so that the addressing mode matters. */
kernel void resample(global uint *sums, read_only image2d_t image, sampler_t sampler)
{
    float2 place = (float2)(X % 16, X / 16) * 0.13f - 0.4f;
    sums[X] = fold(sums[X], as_uint4(read_imagef(image, sampler, place)));
}
