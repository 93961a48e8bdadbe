/* For --tolerance: builtins within about 1e-6 that have no branches and no tables, in few operations. */
#pragma OPENCL FP_CONTRACT OFF
#define BUILTIN __attribute__((overloadable))

/* Adding this leaves a number's nearest integer, plus the exponent's bias, in the lowest bits. */
#define ROUNDER (0x1.8p23f + 127)

/* Results under 2^-126 are 0. */
BUILTIN float exp2(float x)
{
    x = x < -127 ? -127 : x;
    x = x > 128 ? 128 : x;
    float shifted = x + ROUNDER, fraction = x - (shifted - ROUNDER), power = 1.5403530e-4f;
    /* Taylor's series of 2^x */
    power = __builtin_fmaf(power, fraction, 1.3333558e-3f);
    power = __builtin_fmaf(power, fraction, 9.6181291e-3f);
    power = __builtin_fmaf(power, fraction, 5.5504109e-2f);
    power = __builtin_fmaf(power, fraction, 2.4022651e-1f);
    power = __builtin_fmaf(power, fraction, 6.9314718e-1f);
    return __builtin_fmaf(power, fraction, 1) * as_float(as_uint(shifted) << 23);
}

BUILTIN float exp(float x)
{
    return exp2(x * M_LOG2E_F);
}

#define FOR_VECTORS(name) \
    BUILTIN float2 name(float2 x) { return (float2)(name(x.x), name(x.y)); } \
    BUILTIN float4 name(float4 x) { return (float4)(name(x.lo), name(x.hi)); } \
    BUILTIN float8 name(float8 x) { return (float8)(name(x.lo), name(x.hi)); } \
    BUILTIN float16 name(float16 x) { return (float16)(name(x.lo), name(x.hi)); }

FOR_VECTORS(exp2)
FOR_VECTORS(exp)
