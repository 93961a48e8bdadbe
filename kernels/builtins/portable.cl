/* What PoCL's library leaves to its driver, or to x86 instructions, for any CPU. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
#define BUILTIN __attribute__((overloadable))
#define AS(type, value) __builtin_astype(value, type)

/* The first work-item of a group makes the whole copy. */
void wait_for_copies(int count, void *events) __asm__("_Z17wait_group_eventsiPU9CLgeneric9ocl_event");
void wait_for_copies(int count, void *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

void *sampler_of_bits(int bits) __asm__("__translate_sampler_initializer");
void *sampler_of_bits(int bits) { return (void *)(size_t)bits; }

#define X86(name, result, id, ...) result id(__VA_ARGS__) __asm__("x86." name); result id(__VA_ARGS__)
#define CAST(value, type) __builtin_convertvector(value, type)
#define RINT __builtin_elementwise_rint
#define ROUND(x, mode) ((mode & 3) == 0 ? RINT(x) : (mode & 3) == 1 ? __builtin_elementwise_floor(x) : \
    (mode & 3) == 2 ? __builtin_elementwise_ceil(x) : __builtin_elementwise_trunc(x))

#define FLOAT_FAMILY(real, whole, round_name, blend_name, max_name, min_name, test_name) \
    X86(round_name, real, round_##real, real x, int mode) { return ROUND(x, mode); } \
    X86(blend_name, real, blend_##real, real a, real b, real mask) { return AS(whole, mask) < 0 ? b : a; } \
    X86(max_name, real, max_##real, real a, real b) { return a > b ? a : b; } \
    X86(min_name, real, min_##real, real a, real b) { return a < b ? a : b; } \
    X86(test_name, int, test_##real, real a, real b) { \
        whole both = AS(whole, a) & AS(whole, b); \
        int none = 1; \
        for (int i = 0; i < vec_step(both); i++) none &= both[i] >= 0; \
        return none; }
FLOAT_FAMILY(float4, int4, "sse41.round.ps", "sse41.blendvps", "sse.max.ps", "sse.min.ps", "avx.vtestz.ps")
FLOAT_FAMILY(double2, long2, "sse41.round.pd", "sse41.blendvpd", "sse2.max.pd", "sse2.min.pd", "avx.vtestz.pd")
FLOAT_FAMILY(float8, int8, "avx.round.ps.256", "avx.blendv.ps.256", "avx.max.ps.256", "avx.min.ps.256", "avx.vtestz.ps.256")
FLOAT_FAMILY(double4, long4, "avx.round.pd.256", "avx.blendv.pd.256", "avx.max.pd.256", "avx.min.pd.256", "avx.vtestz.pd.256")

/* Out of range, x86 gives the least integer. */
#define TO_INTEGERS(real, result, nearest_name, truncating_name) \
    X86(truncating_name, result, truncate_##real, real x) { \
        result whole = 0; \
        for (int i = 0; i < vec_step(x); i++) whole[i] = x[i] > -0x1p31f && x[i] < 0x1p31f ? (int)x[i] : INT_MIN; \
        return whole; } \
    X86(nearest_name, result, nearest_##real, real x) { return truncate_##real(RINT(x)); }
TO_INTEGERS(float4, int4, "sse2.cvtps2dq", "sse2.cvttps2dq")
TO_INTEGERS(double2, int4, "sse2.cvtpd2dq", "sse2.cvttpd2dq")
TO_INTEGERS(float8, int8, "avx.cvt.ps2dq.256", "avx.cvtt.ps2dq.256")
TO_INTEGERS(double4, int4, "avx.cvt.pd2dq.256", "avx.cvtt.pd2dq.256")

typedef char char32 __attribute__((ext_vector_type(32)));
X86("sse41.pblendvb", char16, blend_char16, char16 a, char16 b, char16 mask) { return mask < (char)0 ? b : a; }
X86("avx2.pblendvb", char32, blend_char32, char32 a, char32 b, char32 mask) { return mask < (char)0 ? b : a; }
X86("sse41.ptestc", int, test_contains, long2 a, long2 b) { return !((~a & b).x | (~a & b).y); }

X86("avx.vpermilvar.pd.256", double4, permute_pairs, double4 x, long4 from)
{
    return (from & 2) != 0 ? x.yyww : x.xxzz;
}

X86("avx2.permd", int8, permute_words, int8 x, int8 from)
{
    int8 result;
    for (int i = 0; i < 8; i++) result[i] = x[from[i] & 7];
    return result;
}

/* The modes are: to the nearest, down, up, and toward zero. */
static short round_to_half(float x, int mode)
{
    half nearest = (half)x;
    float back = nearest;
    bool is_outside = __builtin_fabsf(back) > __builtin_fabsf(x), is_inside = __builtin_fabsf(back) < __builtin_fabsf(x);
    bool wants_outside = (mode == 1 && x < 0) || (mode == 2 && x > 0);
    return AS(short, nearest) + (mode == 0 ? 0 : wants_outside ? is_inside : -is_outside);
}

#define TO_HALVES(real, name) \
    X86(name, short8, halves_of_##real, real x, int mode) { \
        short8 halves = 0; \
        for (int i = 0; i < vec_step(x); i++) halves[i] = round_to_half(x[i], mode & 4 ? 0 : mode & 3); \
        return halves; }
TO_HALVES(float4, "vcvtps2ph.128")
TO_HALVES(float8, "vcvtps2ph.256")
