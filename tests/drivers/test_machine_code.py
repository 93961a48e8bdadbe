"""Machine code against Intel's runtime, which has halves and lays images over buffers."""

import numpy as np
from drivers.moves import installed, only
from machine_code.native import NO_DRIVER, assert_same_results, compile_for_cpu
from optimize.models import Model
from support import REPLAY, run

HALVES = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *y, global const half *x)
{
    int i = get_global_id(0);
    half4 a = vload4(i, x), b = convert_half4(convert_float4(a.wzyx) * 3);
    vstore4(select(fmax(a, (half)0) + fabs(b), clamp(a / b, (half)-2, (half)2), a < b), i, y);
}"""


def test_halves(tmp_path):
    model, intel = Model(HALVES), only(installed("intel"))
    x, y = model.input(np.float16, 256), model.scratch(np.float16, 256)
    model.launch("k", 64, y, x)
    model.output(y)
    original = model.save(tmp_path / "model.thneed", recorded=0)
    assert_same_results(original, compile_for_cpu(original, env=intel)[0], env=intel)


def test_image_over_a_buffer(captured):
    app = captured("image_2d_over_buffer", installed("intel"))
    native, _ = compile_for_cpu(app.model, env=app.env)
    frames, output = app.unseen_frames(), app.directory / "native.bin"
    run([REPLAY, native, app.save(frames), "-o", output], NO_DRIVER)
    assert output.read_bytes() == app.run(frames).output
