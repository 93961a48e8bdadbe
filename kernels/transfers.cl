/* Copies for openpilot's format, which has only launches. A place in a buffer is (start, step, row pitch, slice
 * pitch) in bytes, and one in an image is (x, y, whether the buffer's channels are halves, 0). */

#define PLACE(type, buffer, at)                                                                              \
    (__global type *)(buffer + at.x + get_global_id(0) * at.y + get_global_id(1) * at.z + get_global_id(2) * at.w)
#define PIXEL(at) (int2)(at.x + get_global_id(0), at.y + get_global_id(1))

__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

#if defined(BYTES)
__kernel void thneed_copy_bytes(__global uchar *to, uint4 to_at, __global uchar *from, uint4 from_at)
{
    *PLACE(uchar, to, to_at) = *PLACE(uchar, from, from_at);
}
#elif defined(WORDS)
__kernel void thneed_copy_words(__global uchar *to, uint4 to_at, __global uchar *from, uint4 from_at)
{
    *PLACE(uint, to, to_at) = *PLACE(uint, from, from_at);
}
#elif defined(TO_IMAGE)
__kernel void thneed_copy_to_image(__write_only image2d_t to, uint4 to_at, __global uchar *from, uint4 from_at)
{
    write_imagef(to, PIXEL(to_at), to_at.z ? vload_half4(0, PLACE(half, from, from_at)) : vload4(0, PLACE(float, from, from_at)));
}
#elif defined(FROM_IMAGE)
__kernel void thneed_copy_from_image(__global uchar *to, uint4 to_at, __read_only image2d_t from, uint4 from_at)
{
    float4 pixel = read_imagef(from, nearest, PIXEL(from_at));
    if (from_at.z)
        vstore_half4(pixel, 0, PLACE(half, to, to_at));
    else
        vstore4(pixel, 0, PLACE(float, to, to_at));
}
#endif
