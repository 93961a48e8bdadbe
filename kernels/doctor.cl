/* The kernels of thneed doctor's apps. Each app takes a picture of SIDE x SIDE pixels of four bytes, and gives
 * SIDE x SIDE floats. */
#define TILE 8
#define HERE (get_global_id(1) * SIDE + get_global_id(0))

kernel void brightness(global const uchar4 *pixels, global float *out)
{
    float4 pixel = convert_float4(pixels[HERE]);
    out[HERE] = (pixel.x + pixel.y + pixel.z + pixel.w) / 1024;
}

kernel void multiply(global const float *left, global const float *right, global float *out)
{
    local float lefts[TILE][TILE], rights[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < SIDE; start += TILE) {
        lefts[y][x] = left[get_global_id(1) * SIDE + start + x];
        rights[y][x] = right[(start + y) * SIDE + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum += lefts[y][i] * rights[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[HERE] = sum;
}

kernel void blend(global const float *before, global const float *news, global float *after, float share)
{
    after[HERE] = (1 - share) * before[(HERE + 1) % (SIDE * SIDE)] + share * news[HERE];
}

#if HAS_IMAGES
kernel void edges(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)
{
    int2 place = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, place, read_imagef(in, sampler, place + (int2)(1, 0)) - read_imagef(in, sampler, place - (int2)(0, 1)));
}

kernel void strength(read_only image2d_t in, sampler_t sampler, global float *out)
{
    float4 edge = read_imagef(in, sampler, (int2)(get_global_id(0), get_global_id(1)));
    out[HERE] = fabs(edge.x) + fabs(edge.y) + fabs(edge.z) + fabs(edge.w);
}
#endif
