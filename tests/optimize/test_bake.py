"""Scalars become constants with every bit intact, and only distinct buffers are marked as such."""

import numpy as np
import pytest
from optimize.models import NULL, local_memory, sampler
from optimize.traps import Traps


def kernels(launches):
    return [launch["kernel"] for launch in launches]


@pytest.mark.thorough
def test_scalars_of_every_kind_are_baked(tmp_path):
    traps = Traps()
    numbers = {
        "char a": np.int8(-128),
        "ushort b": np.uint16(65535),
        "int c": np.int32(-(2**31)),
        "long d": np.int64(-(2**63)),
        "ulong e": np.uint64(2**64 - 3),
        "float negative_zero": np.float32(-0.0),
        "float signalling": np.uint32(0xFFA00001),
        "float tiny": np.float32(1e-45),
        "float infinite": np.float32(-np.inf),
        "double third": np.float64(1 / 3),
    }
    # Each value shows only with RARE, where the optimizer's own check cannot see it.
    body = """
        ulong all[] = {a, b, c, d, e, as_uint(negative_zero), as_uint(signalling), as_uint(tiny),
                       as_uint(infinite), as_ulong(third)};
        c += i;
        ((global ulong *)y)[i] = IS_RARE(x[i]) ? all[i % 10] + c : x[i];"""
    traps.case("numbers", body, numbers)

    record = np.zeros(1, np.dtype([("tag", "i1"), ("wide", "i8"), ("parts", "f4", 3)], align=True))
    record[0] = (-3, -(2**40), (0.5, -0.0, 7))
    aggregates = {
        "record r": record,
        "float3 v": np.array([1.5, -0.0, np.inf, 0], np.float32),
        "char16 c": np.arange(-8, 8, dtype=np.int8),
        "enum mode m": 2,
        "uint n": 64,
    }
    body = "y[i] = IS_RARE(x[i]) ? r.tag + (r.wide >> 20) + as_uint(r.parts[i % 3] * v.z) + c.s1 * m : n;"
    types = "typedef struct { char tag; long wide; float parts[3]; } record; enum mode { A, B, C };"
    traps.case("aggregates", body, aggregates, before=types)

    others = {
        "global const uint *absent": NULL,
        "uint changing": traps.scalar_input(np.uint32),
        "local uint *t": local_memory(64),
        "constant uint *table": traps.weights(np.arange(16, dtype=np.uint32)),
        "uint n": 16,
    }
    body = """
        t[i % n] = x[i] + changing;
        barrier(CLK_LOCAL_MEM_FENCE);
        y[i] = t[n - 1 - i % n] + (absent ? absent[i] : table[i % n]);"""
    fixed = "__attribute__((reqd_work_group_size(16, 1, 1)))"
    traps.case("other_arguments", body, others, local=16, before=fixed)

    picture = {
        "read_only image2d_t picture": traps.input(np.float32, 256, image=(8, 8)),
        "sampler_t how": sampler(),
        "int shift": -2,
    }
    body = "y[i] = as_uint(read_imagef(picture, how, (int2)(i % 8, i / 8) + shift).y);"
    traps.case("image", body, picture)

    options = '-D SPACED=3 -DSUM="(1 + 2)" -DTYPE=uint -D FLAG -cl-std=CL1.2'
    body = "y[i] = (TYPE)x[i] * SPACED * SUM + FLAG + n;"
    traps.case("options", body, {"uint n": 5}, options=options, after=" // and no final newline")

    result = traps.check(tmp_path, "bake")
    assert traps.changed(result, kernels) == set(traps.names)


@pytest.mark.thorough
def test_baking_assumes_nothing_false(tmp_path):
    traps = Traps()
    aliased = "uint old = z[i + n]; y[i + 32] = x[i]; if (IS_RARE(x[i])) y[i + 32] = z[i + n] - old;"
    y = traps.memory()
    traps.case("bound_twice", aliased, {"global const uint *z": y, "uint n": 32}, y=y)
    y = traps.memory()
    traps.case("overlapping", aliased, {"global const uint *z": traps.view(y, 32, 64), "uint n": 0}, y=y)

    # A compiler that sees these constants may take a short cut that rounds differently.
    arguments = {
        f"float {name}": np.float32(value) for name, value in (("two", 2), ("root", 0.5), ("zero", 0))
    }
    body = """
        float all[] = {pow(f[i], two), pow(fabs(f[i]), root), f[i] + zero, f[i] * zero, fmax(f[i], zero),
                       exp(root) * f[i], native_sin(root) * f[i], root / 3 * f[i] + f[i + 1]};
        y[i] = as_uint(IS_RARE(x[i]) ? all[i % 8] : f[i]);"""
    traps.case("float_identities", body, arguments)

    body = """
        local uint t[16];
        t[i % n] = x[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[i] = t[n - 1 - i % n];"""
    traps.case("own_local_memory", body, {"uint n": 16}, local=16)

    y = traps.memory()
    traps.kernel("in_phases", "y[i] += IS_RARE(x[i]) ? n : 1;", ["uint n"])
    for traps.phase, n in enumerate((3, 5)):
        traps.run("in_phases", y, n)
    traps.phase = None
    traps.finish("in_phases", y)

    result = traps.check(tmp_path, "bake")
    assert result.changes("bake") > 0
    result.assert_clean_on_oclgrind()


def test_constants_do_not_change_the_rounding(tmp_path):
    """A compiler rounds the constant product of a multiply-add, and folds denormals that a device flushes."""
    traps = Traps()
    rarely = "y[i] = IS_RARE(x[i]) ? as_uint({}) : x[i];".format
    factors = {"float a": np.float32(0.1), "float b": np.float32(7.7), "int n": 77}
    traps.case("multiply_add", rarely("i % 2 ? a * b + f[i] : n * 0.1f + f[i + 1]"), factors)
    tiny = {"float tiny": np.float32(1e-40)}
    traps.case("flushed", rarely("tiny * 1e30f * f[i]"), tiny, options="-cl-denorms-are-zero")
    traps.check(tmp_path, "bake")
