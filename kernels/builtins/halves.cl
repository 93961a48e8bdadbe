/* cl_khr_fp16, which PoCL's library lacks. Functions of halves are those of floats, rounded once more. */
/* Else the first overload here would hide the builtin's others. */
#include <opencl-c.h>
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define BUILTIN __attribute__((overloadable))
#define VECTORS(FOR, ...) FOR(2, __VA_ARGS__) FOR(3, __VA_ARGS__) FOR(4, __VA_ARGS__) FOR(8, __VA_ARGS__) FOR(16, __VA_ARGS__)
#define WIDTHS(FOR, ...) FOR(, __VA_ARGS__) VECTORS(FOR, __VA_ARGS__)

#define CONVERT(n, to, from) BUILTIN to##n convert_##to##n(from##n x) { return __builtin_convertvector(x, to##n); }
#define CONVERT_ALL(to, from) BUILTIN to convert_##to(from x) { return x; } VECTORS(CONVERT, to, from)
#define BOTH_WAYS(type) CONVERT_ALL(half, type) CONVERT_ALL(type, half)
CONVERT_ALL(half, half)
BOTH_WAYS(float) BOTH_WAYS(char) BOTH_WAYS(uchar) BOTH_WAYS(short) BOTH_WAYS(ushort) BOTH_WAYS(int) BOTH_WAYS(uint) BOTH_WAYS(long) BOTH_WAYS(ulong)

#define WIDE(n, x) convert_float##n(x)
#define UNARY(n, name) BUILTIN half##n name(half##n x) { return convert_half##n(name(WIDE(n, x))); }
#define BINARY(n, name) BUILTIN half##n name(half##n x, half##n y) { return convert_half##n(name(WIDE(n, x), WIDE(n, y))); }
#define TERNARY(n, name) BUILTIN half##n name(half##n x, half##n y, half##n z) { return convert_half##n(name(WIDE(n, x), WIDE(n, y), WIDE(n, z))); }
#define WITH_SCALAR(n, name) BUILTIN half##n name(half##n x, half y) { return name(x, (half##n)y); }
#define U(name) WIDTHS(UNARY, name)
#define B(name) WIDTHS(BINARY, name)
U(acos) U(acosh) U(asin) U(asinh) U(atan) U(atanh) U(cbrt) U(ceil) U(cos) U(cosh) U(cospi) U(degrees) U(erf) U(erfc) U(exp) U(exp2) U(exp10)
U(expm1) U(fabs) U(floor) U(lgamma) U(log) U(log2) U(log10) U(log1p) U(logb) U(radians) U(rint) U(round) U(rsqrt) U(sign) U(sin) U(sinh) U(sinpi)
U(sqrt) U(tan) U(tanh) U(tgamma) U(trunc)
B(atan2) B(copysign) B(fdim) B(fmax) B(fmin) B(fmod) B(hypot) B(max) B(min) B(pow) B(powr) B(remainder) B(step)
WIDTHS(TERNARY, clamp) WIDTHS(TERNARY, mix) WIDTHS(TERNARY, smoothstep)
VECTORS(WITH_SCALAR, fmax) VECTORS(WITH_SCALAR, fmin) VECTORS(WITH_SCALAR, max) VECTORS(WITH_SCALAR, min)

#define FUSED(n, name) BUILTIN half##n name(half##n x, half##n y, half##n z) { return __builtin_elementwise_fma(x, y, z); }
WIDTHS(FUSED, fma) WIDTHS(FUSED, mad)

#define SELECT(n, whole) BUILTIN half##n select(half##n x, half##n y, whole##n which) { return as_short##n(which) ? y : x; }
WIDTHS(SELECT, short) WIDTHS(SELECT, ushort)

#define GEOMETRY(n) BUILTIN half dot(half##n x, half##n y) { return dot(WIDE(n, x), WIDE(n, y)); } \
    BUILTIN half length(half##n x) { return length(WIDE(n, x)); }
GEOMETRY() GEOMETRY(2) GEOMETRY(3) GEOMETRY(4)

#define TEST(n, name) BUILTIN short##n name(half##n x) { return convert_short##n(name(WIDE(n, x))); }
#define TESTS(name) BUILTIN int name(half x) { return name((float)x); } VECTORS(TEST, name)
TESTS(isnan) TESTS(isinf) TESTS(isfinite) TESTS(signbit)

#define LOAD(n, space) BUILTIN half##n vload##n(size_t at, const space half *from) { return as_half##n(vload##n(at, (const space ushort *)from)); }
#define STORE(n, space) BUILTIN void vstore##n(half##n x, size_t at, space half *to) { vstore##n(as_ushort##n(x), at, (space ushort *)to); }
#define VECTOR_ONLY(n, unused) LOAD(n, global) LOAD(n, local) LOAD(n, private) LOAD(n, constant) STORE(n, global) STORE(n, local) STORE(n, private) \
    BUILTIN half##n clamp(half##n x, half low, half high) { return clamp(x, (half##n)low, (half##n)high); }
VECTORS(VECTOR_ONLY, )
