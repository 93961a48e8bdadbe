/* Goes before a source whose 1D images have become 2D images of one row. */
#define THNEED_OVERLOAD static inline __attribute__((overloadable))
#define THNEED_ACCESS(suffix, pixel, read, write)                                                                      \
    THNEED_OVERLOAD pixel thneed_read##suffix(read_only image2d_t i, sampler_t s, int2 at) { return read(i, s, at); }   \
    THNEED_OVERLOAD pixel thneed_read##suffix(read_only image2d_t i, sampler_t s, float2 at) { return read(i, s, at); } \
    THNEED_OVERLOAD pixel thneed_read##suffix(read_only image2d_t i, int2 at) { return read(i, at); }                   \
    THNEED_OVERLOAD pixel thneed_read##suffix(read_only image2d_t i, sampler_t s, int x) { return read(i, s, (int2)(x, 0)); } \
    THNEED_OVERLOAD pixel thneed_read##suffix(read_only image2d_t i, sampler_t s, float x) { return read(i, s, (float2)(x, 0.5f)); } \
    THNEED_OVERLOAD pixel thneed_read##suffix(read_only image2d_t i, int x) { return read(i, (int2)(x, 0)); }           \
    THNEED_OVERLOAD void thneed_write##suffix(write_only image2d_t i, int2 at, pixel color) { write(i, at, color); }    \
    THNEED_OVERLOAD void thneed_write##suffix(write_only image2d_t i, int x, pixel color) { write(i, (int2)(x, 0), color); }

THNEED_ACCESS(f, float4, read_imagef, write_imagef)
#undef read_imagef
#undef write_imagef
#define read_imagef thneed_readf
#define write_imagef thneed_writef

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
THNEED_ACCESS(h, half4, read_imageh, write_imageh)
#undef read_imageh
#undef write_imageh
#define read_imageh thneed_readh
#define write_imageh thneed_writeh
#endif

#define image1d_t image2d_t
#define image1d_buffer_t image2d_t
