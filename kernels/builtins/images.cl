/* Images, after portable.cl. All of an image but its memory is constant in a routine, so little of this is left. */

/* As compile/item/arguments.c fills it in. An array's layers follow its last dimension. */
typedef struct {
    global uchar *memory;
    long order, type, channel_size, channel_count;
    long components; /* a hexadecimal digit for each channel, from the lowest */
    long extent[3], pitch[3];
} Image;

#define IMAGE(handle) AS(Image *, handle)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
enum { ADDRESSING = 0xe, LINEAR = 0x20 };

INLINE global uchar *pixel_at(const Image *image, int4 at)
{
    return image->memory + at.x * image->pitch[0] + at.y * image->pitch[1] + at.z * image->pitch[2];
}

INLINE bool is_signed(const Image *image)
{
    return image->type <= CLK_SNORM_INT16 || (image->type >= CLK_SIGNED_INT8 && image->type <= CLK_SIGNED_INT32);
}

INLINE bool is_normalized(const Image *image) { return image->type <= CLK_UNORM_INT16; }

INLINE long largest(const Image *image) { return (1L << (8 * image->channel_size - is_signed(image))) - 1; }

#define BY_CHANNEL_SIZE(ACTION) \
    if (image->channel_size == 1) { ACTION(uchar) } else if (image->channel_size == 2) { ACTION(ushort) } else { ACTION(uint) }

INLINE uint4 load_channels(const Image *image, global uchar *pixel)
{
    uint4 bits = 0;
#define LOAD(type) \
    if (image->channel_count == 4) bits = CAST(*(global type##4 *)pixel, uint4); \
    else bits.xy = (uint2)(*(global type *)pixel, image->channel_count == 2 ? ((global type *)pixel)[1] : 0);
    BY_CHANNEL_SIZE(LOAD)
    return bits;
}

INLINE void store_channels(const Image *image, global uchar *pixel, uint4 bits)
{
#define STORE(type) \
    if (image->channel_count == 4) *(global type##4 *)pixel = CAST(bits, type##4); \
    else if (image->channel_count == 2) *(global type##2 *)pixel = CAST(bits.xy, type##2); \
    else *(global type *)pixel = bits.x;
    BY_CHANNEL_SIZE(STORE)
}

/* Both give and take the bits of a float, an int or a uint, whichever the image is read as. */
INLINE uint decode(const Image *image, uint bits)
{
    int unused = 32 - 8 * image->channel_size, whole = is_signed(image) ? (int)(bits << unused) >> unused : bits;
    if (image->type == CLK_HALF_FLOAT) return AS(uint, (float)AS(half, (ushort)bits));
    float real = (float)whole * (1 / (float)largest(image));
    return is_normalized(image) ? AS(uint, real < -1 ? -1.0f : real) : whole;
}

INLINE uint encode(const Image *image, uint bits)
{
    float real = AS(float, bits), least = is_signed(image) ? -1 : 0;
    if (image->type == CLK_HALF_FLOAT) return AS(ushort, (half)real);
    if (is_normalized(image))
        return (int)__builtin_rintf((real != real ? 0 : real < least ? least : real > 1 ? 1 : real) * (float)largest(image));
    if (image->channel_size == 4) return bits;
    int most = largest(image), whole = bits;
    return is_signed(image) ? (whole > most ? most : whole < ~most ? ~most : whole) : bits > most ? most : bits;
}

/* Outside the image, that is the border's color. */
INLINE uint4 read_pixel(const Image *image, int4 at, uint one)
{
    uint4 bits = 0, color = (uint4)(0, 0, 0, one);
    if (((uint)at.x < image->extent[0]) & ((uint)at.y < image->extent[1]) & ((uint)at.z < image->extent[2]))
        bits = load_channels(image, pixel_at(image, at));
    UNROLLED for (int i = 0; i < 4; i++)
        if (i < image->channel_count) color[image->components >> 4 * i & 3] = decode(image, bits[i]);
    return image->order == CLK_INTENSITY ? color.xxxx : image->order == CLK_LUMINANCE ? color.xxxw : color;
}

INLINE void write_pixel(const Image *image, int4 at, uint4 color)
{
    uint4 bits;
    UNROLLED for (int i = 0; i < 4; i++) bits[i] = encode(image, color[image->components >> 4 * i & 3]);
    if (((uint)at.x < image->extent[0]) & ((uint)at.y < image->extent[1]) & ((uint)at.z < image->extent[2]))
        store_channels(image, pixel_at(image, at), bits);
}

INLINE int within(int index, int size) { return index < 0 ? 0 : index >= size ? size - 1 : index; }

INLINE int address(int index, int size, size_t sampler)
{
    int mode = sampler & ADDRESSING;
    if (mode == CLK_ADDRESS_REPEAT) return index < 0 ? index + size : index >= size ? index - size : index;
    return mode == CLK_ADDRESS_CLAMP_TO_EDGE || mode == CLK_ADDRESS_MIRRORED_REPEAT ? within(index, size) : index;
}

INLINE int floor_of(float x) { return x > -0x1p30f ? (int)__builtin_floorf(x < 0x1p30f ? x : 0x1p30f) : -0x40000000; }

INLINE float in_pixels(float x, int size, size_t sampler)
{
    if ((sampler & ADDRESSING) == CLK_ADDRESS_REPEAT) x -= __builtin_floorf(x);
    if ((sampler & ADDRESSING) == CLK_ADDRESS_MIRRORED_REPEAT) x = __builtin_fabsf(x - 2 * __builtin_rintf(0.5f * x));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? x * size : x;
}

/* The axis after the sampled ones is an array's layer, if it has any. */
INLINE uint4 sample_whole(const Image *image, size_t sampler, int4 at, int axes, uint one)
{
    UNROLLED for (int i = 0; i < 3; i++)
        at[i] = i < axes ? address(at[i], image->extent[i], sampler) : within(at[i], image->extent[i]);
    return read_pixel(image, at, one);
}

INLINE uint4 sample_real(const Image *image, size_t sampler, float4 place, int axes, uint one)
{
    int4 at = 0;
    float4 share = 0, sum = 0;
    UNROLLED for (int i = 0; i < 3; i++) {
        float x = in_pixels(place[i], image->extent[i], sampler) - (sampler & LINEAR ? 0.5f : 0);
        at[i] = floor_of(i < axes ? x : __builtin_rintf(place[i]));
        share[i] = x - __builtin_floorf(x);
    }
    if (!(sampler & LINEAR)) return sample_whole(image, sampler, at, axes, one);
    _Pragma("nounroll") for (int corner = 0; corner < 1 << axes; corner++) {
        int4 step = (int4)(corner & 1, corner >> 1 & 1, corner >> 2, 0);
        float weight = 1;
        UNROLLED for (int i = 0; i < axes; i++) weight *= step[i] ? share[i] : 1 - share[i];
        sum += weight * AS(float4, sample_whole(image, sampler, at + step, axes, one));
    }
    return AS(uint4, sum);
}

/* Not inlined here, so that the many overloads below stay small. */
#define SHARED static __attribute__((noinline))
SHARED uint4 read_at(const Image *image, int4 at, uint one) { return read_pixel(image, at, one); }
SHARED void write_at(const Image *image, int4 at, uint4 color) { write_pixel(image, at, color); }
SHARED uint4 sample_int(const Image *image, size_t sampler, int4 at, int axes, uint one) { return sample_whole(image, sampler, at, axes, one); }
SHARED uint4 sample_float(const Image *image, size_t sampler, float4 at, int axes, uint one) { return sample_real(image, sampler, at, axes, one); }

#define PLACE(type, at) ((type##4)(at, 0, 0, 0))
#define PLACE2(type, at) ((type##4)(at, 0, 0))
#define PLACE4(type, at) (at)
#define BITS(sampler) ((size_t)AS(void *, sampler))

/* Halves pass through floats. */
#define COLORS(FOR, ...) FOR(f, float4, float4, 0x3f800000, __VA_ARGS__) FOR(h, half4, float4, 0x3f800000, __VA_ARGS__) \
    FOR(i, int4, int4, 1, __VA_ARGS__) FOR(ui, uint4, uint4, 1, __VA_ARGS__)
#define READ(suffix, color, inner, one, kind, n) \
    BUILTIN color read_image##suffix(kind image, int##n at) { return CAST(AS(inner, read_at(IMAGE(image), PLACE##n(int, at), one)), color); }
#define WRITE(suffix, color, inner, one, kind, n) \
    BUILTIN void write_image##suffix(kind image, int##n at, color value) { write_at(IMAGE(image), PLACE##n(int, at), AS(uint4, CAST(value, inner))); }
#define SAMPLE(suffix, color, inner, one, kind, n, axes, type) \
    BUILTIN color read_image##suffix(kind image, sampler_t sampler, type##n at) { \
        return CAST(AS(inner, sample_##type(IMAGE(image), BITS(sampler), PLACE##n(type, at), axes, one)), color); }

#define QUERY(kind, result, name, ...) \
    BUILTIN result get_image_##name(read_only kind handle) { const Image *image = IMAGE(handle); return __VA_ARGS__; } \
    BUILTIN result get_image_##name(write_only kind handle) { const Image *image = IMAGE(handle); return __VA_ARGS__; } \
    BUILTIN result get_image_##name(read_write kind handle) { const Image *image = IMAGE(handle); return __VA_ARGS__; }
#define UNSAMPLED(kind, n) \
    COLORS(READ, read_only kind, n) COLORS(READ, read_write kind, n) COLORS(WRITE, write_only kind, n) COLORS(WRITE, read_write kind, n) \
    QUERY(kind, int, width, image->extent[0]) QUERY(kind, int, channel_order, image->order) QUERY(kind, int, channel_data_type, image->type)
#define SAMPLED(kind, n, axes) \
    UNSAMPLED(kind, n) COLORS(SAMPLE, read_only kind, n, axes, int) COLORS(SAMPLE, read_only kind, n, axes, float)

UNSAMPLED(image1d_buffer_t, )
SAMPLED(image1d_t, , 1)
SAMPLED(image1d_array_t, 2, 1)
SAMPLED(image2d_t, 2, 2)
SAMPLED(image2d_array_t, 4, 2)
SAMPLED(image3d_t, 4, 3)
QUERY(image2d_t, int, height, image->extent[1])
QUERY(image2d_array_t, int, height, image->extent[1])
QUERY(image3d_t, int, height, image->extent[1])
QUERY(image3d_t, int, depth, image->extent[2])
QUERY(image1d_array_t, size_t, array_size, image->extent[1])
QUERY(image2d_array_t, size_t, array_size, image->extent[2])
QUERY(image2d_t, int2, dim, (int2)(image->extent[0], image->extent[1]))
QUERY(image2d_array_t, int2, dim, (int2)(image->extent[0], image->extent[1]))
QUERY(image3d_t, int4, dim, (int4)(image->extent[0], image->extent[1], image->extent[2], 0))
