/*
 * vision_daemon's preprocessing: from a raw video frame to a model's input, in one launch.
 *
 * The build options name the frame's layout (FRAME_WIDTH, FRAME_HEIGHT, and PIXEL_SIZE with RED, GREEN and
 * BLUE for packed pixels, or one of the YUV formats) and the input's (CHANNELS, PLANAR, BGR and STORE).
 */

#define CHROMA_WIDTH ((FRAME_WIDTH + 1) / 2)
#define CHROMA_SIZE (CHROMA_WIDTH * ((FRAME_HEIGHT + 1) / 2))
#define LUMA_SIZE (FRAME_WIDTH * FRAME_HEIGHT)

#define STORE_UINT8(value, index, input) (((global uchar *)(input))[index] = convert_uchar_sat_rte(value))
#define STORE_FLOAT16(value, index, input) vstore_half(value, index, (global half *)(input))
#define STORE_FLOAT32(value, index, input) (((global float *)(input))[index] = (value))

/* BT.601 with luma from 16 to 235, which is what ffmpeg assumes of a raw frame. */
float3 rgb_from_yuv(float y, float u, float v)
{
    y = (y - 16.0f) * (255.0f / 219.0f);
    u = (u - 128.0f) * (255.0f / 224.0f);
    v = (v - 128.0f) * (255.0f / 224.0f);
    float3 colour = (float3)(y + 1.402f * v, y - 0.344136f * u - 0.714136f * v, y + 1.772f * u);
    return clamp(colour, (float3)0.0f, (float3)255.0f);
}

float3 read_pixel(global const uchar *frame, int x, int y)
{
#if defined(YUV420P)
    global const uchar *chroma = frame + LUMA_SIZE + y / 2 * CHROMA_WIDTH + x / 2;
    return rgb_from_yuv(frame[y * FRAME_WIDTH + x], chroma[0], chroma[CHROMA_SIZE]);
#elif defined(NV12)
    global const uchar *chroma = frame + LUMA_SIZE + 2 * (y / 2 * CHROMA_WIDTH + x / 2);
    return rgb_from_yuv(frame[y * FRAME_WIDTH + x], chroma[0], chroma[1]);
#elif defined(YUYV422)
    global const uchar *pair = frame + 4 * (y * CHROMA_WIDTH + x / 2);
    return rgb_from_yuv(pair[x % 2 * 2], pair[1], pair[3]);
#else
    global const uchar *pixel = frame + PIXEL_SIZE * (y * FRAME_WIDTH + x);
    return (float3)(pixel[RED], pixel[GREEN], pixel[BLUE]);
#endif
}

/* Bilinear, with the filter widened when shrinking so that fine patterns do not alias. */
float3 resample(global const uchar *frame, float2 position, float2 size)
{
    float2 step = (float2)(FRAME_WIDTH, FRAME_HEIGHT) / size;
    float2 centre = (position + 0.5f) * step - 0.5f;
    /* The bounds are vectors because Oclgrind miscomputes the forms that take a scalar. */
    float2 radius = fmax(step, (float2)1.0f);
    int2 first = max(convert_int2(floor(centre - radius)) + 1, (int2)0);
    int2 end = min(convert_int2(ceil(centre + radius)), (int2)(FRAME_WIDTH, FRAME_HEIGHT));
    float3 sum = 0.0f;
    float total_weight = 0.0f;
    for (int y = first.y; y < end.y; y++) {
        float row_weight = radius.y - fabs(y - centre.y);
        for (int x = first.x; x < end.x; x++) {
            float weight = row_weight * (radius.x - fabs(x - centre.x));
            sum += weight * read_pixel(frame, x, y);
            total_weight += weight;
        }
    }
    return sum / total_weight;
}

/* One work-item for each position of the input. `scale` and `offset` are in the input's channel order. */
kernel void preprocess(global const uchar *frame, global void *input, float4 scale, float4 offset)
{
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float3 colour = resample(frame, (float2)(x, y), (float2)(width, height));
    if (CHANNELS == 1)
        colour = dot(colour, (float3)(0.299f, 0.587f, 0.114f));
    colour = (BGR ? colour.zyx : colour) * scale.xyz + offset.xyz;
    float values[3] = {colour.x, colour.y, colour.z};
    for (int channel = 0; channel < CHANNELS; channel++) {
        int position = y * width + x;
        STORE(values[channel], PLANAR ? channel * width * height + position : position * CHANNELS + channel,
              input);
    }
}
