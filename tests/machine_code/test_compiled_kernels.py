"""Machine code gives the driver's bytes. THNEED_TEST_KERNEL_SEEDS=200 tries more random kernels."""

import os

import numpy as np
import pytest
import support
from machine_code.native import NO_DRIVER, assert_same_results, check, compile_for_cpu
from machine_code.random_groups import random_groups
from optimize.models import Model
from optimize.random_kernels import random_model
from optimize.test_random_dataflow import RandomFrame
from optimize.test_random_kernels import plant_edge_values
from test_habits import EXACT

SEEDS = range(int(os.environ.get("THNEED_TEST_KERNEL_SEEDS", "2")))
SETS = [("--isa", "avx2"), ()] if os.uname().machine == "x86_64" else [()]
REFUSED = dict.fromkeys(
    ["header_looked_for", "binary_only"], "launch 0 (apply) cannot be compiled: its program is a binary"
)
# PoCL 3 reads some images of one channel otherwise than OpenCL says.
REFUSED["every_image_format"] = "gives other bytes in output0"


@pytest.mark.sampled(one_in=8)
@pytest.mark.parametrize("name", EXACT)
def test_habit(name, captured):
    app = captured(name)
    native, result = compile_for_cpu(app.model, check=name not in REFUSED)
    if name in REFUSED:
        assert REFUSED[name] in result.stderr
        assert not native.exists()
        return
    frames = app.unseen_frames()
    arguments = [app.save(frames)] if app.inputs else ["--frames", len(frames)]
    support.run([support.REPLAY, native, *arguments, "-o", app.directory / "native.bin"], NO_DRIVER)
    support.assert_same_bytes((app.directory / "native.bin").read_bytes(), app.run(frames).output)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_arithmetic(seed, tmp_path):
    check(random_model(seed, kernel_count=4), tmp_path, *SETS[seed % len(SETS)], plant=plant_edge_values)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_groups(seed, tmp_path):
    """Against Oclgrind, since PoCL 3 miscompiles some barriers in loops."""
    oclgrind = {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so"}
    original = random_groups(seed, kernel_count=6).save(tmp_path / "model.thneed", recorded=0)
    native, _ = compile_for_cpu(original, *SETS[seed % len(SETS)], env=oclgrind)
    assert_same_results(original, native, env=oclgrind)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_frame(seed, tmp_path):
    model = RandomFrame(seed).build()
    # These frames read what they have not written, which scratch does not allow.
    for allocation in model.header["allocations"]:
        allocation["ranges"][0]["role"] = "state"
    check(model, tmp_path)


UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 fabs floor
    lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc degrees sign
    native_exp native_recip half_log"""
BINARY = "atan2 copysign fdim fmax fmin fmod hypot pow powr remainder nextafter maxmag step"
TERNARY = "fma mad mix smoothstep"


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("kind", ["float", "float4", "float8", "double", "double2"])
def test_mathematical_builtins(kind, tmp_path):
    calls = [
        f"{name}({', '.join('abc'[: arity + 1])})"
        for arity, names in enumerate([UNARY, BINARY, TERNARY])
        for name in names.split()
        if "float" in kind or "_" not in name
    ]
    source = "".join(
        f"""kernel void k{number}(global {kind} *y, global const {kind} *x)
        {{ int i = get_global_id(0); {kind} a = x[i], b = x[i + 1], c = x[i + 2], r = {call};
           y[i] = isnan(r) ? 0 : r; }}\n"""
        for number, call in enumerate(calls)
    )
    model, dtype, width = (
        Model(source),
        np.float32 if "float" in kind else np.float64,
        int(kind.lstrip("floatdube") or 1),
    )
    x = model.input(dtype, 34 * width)
    for number in range(len(calls)):
        y = model.scratch(dtype, 32 * width)
        model.launch(f"k{number}", 32, y, x)
        model.output(y)
    check(model, tmp_path, plant=plant_edge_values)


OTHER_BUILTINS = [
    "y[i] = rotate(a, b) + mul_hi(a, b) + mad24(a & 255, b & 255, a) + hadd(a, b);",
    "y[i] = clz(a) + popcount(b) + add_sat(a, b) + select(a, b, a & 1);",
    "y[i] = as_uint(convert_uchar4_sat_rte(f * 99)) + convert_int_rtn(f.x) + as_uint(convert_float_rtz(a));",
    "y[i] = as_uint(dot(f, f.wzyx) + length(f) + normalize(f).y + cross(f, f.yzwx).z);",
    "y[i] = any(isless(f, f.yzwx)) + 2 * all(signbit(f)) + as_uint(shuffle(f, (uint4)(a, b, 1, 0)).y);",
    "vstore_half2_rtz(f.xy, i, (global half *)y);",
    """ushort4 h; vstore_half4_rtp(f * 1e-3f, 0, (half *)&h);
       y[i] = h.x + h.w + as_uint(vload_half4(0, (half *)&h).z);""",
    "float4 whole; int4 power; y[i] = as_uint(fract(f, &whole).x + whole.y + frexp(f, &power).z) + power.w;",
    """local uint sum; if (get_local_id(0) == 0) sum = 0; barrier(CLK_LOCAL_MEM_FENCE);
       atomic_add(&sum, a); barrier(CLK_LOCAL_MEM_FENCE); y[i] = sum;""",
    """local uint row[16]; event_t done = async_work_group_copy(row, x + 16 * get_group_id(0), 16, 0);
       wait_group_events(1, &done); y[i] = row[15 - get_local_id(0)];""",
]


def test_other_builtins(tmp_path):
    source = "".join(
        f"""kernel void k{number}(global uint *y, global const uint *x, global const float4 *reals)
        {{ int i = get_global_id(0); uint a = x[i], b = x[63 - i]; float4 f = reals[i]; {body} }}\n"""
        for number, body in enumerate(OTHER_BUILTINS)
    )
    model = Model(source)
    x, reals = model.input(np.uint32, 64), model.input(np.float32, 256)
    for number in range(len(OTHER_BUILTINS)):
        y = model.scratch(np.uint32, 64)
        model.launch(f"k{number}", 64, y, x, reals, local=16)
        model.output(y)
    check(model, tmp_path)
