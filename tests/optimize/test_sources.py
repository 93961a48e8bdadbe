"""Kernels that the optimizer cannot see as the driver does, or that act beyond their arguments."""

import numpy as np
import support
from optimize.models import Model, optimize

SOURCE_PASSES = "merge,fuse,widen,bake,local"


def test_kernels_print_as_often_and_in_the_same_order(tmp_path):
    model = Model("""
        kernel void report(global uint *unread, global const uint *x, uint base)
        {
            uint i = base + get_global_id(0);
            unread[i] = x[i];
            if (x[i] * 77 == 77077)
                printf("%u at %u\\n", x[i], i);
        }""")
    x, unread = model.input(np.uint32, 64), model.scratch(np.uint32, 64)
    for base in (32, 0):
        model.launch("report", 32, unread, x, base)
    model.output(x)
    result = optimize(model.save(tmp_path / "model.thneed"))
    frames = np.zeros((3, 64), np.uint32)
    frames[1, [5, 40]] = 1001
    frames.tofile(tmp_path / "frames.bin")
    command = [support.REPLAY, result.path, tmp_path / "frames.bin", "-o", tmp_path / "outputs.bin"]
    assert support.run(command).stdout == "1001 at 40\n1001 at 5\n"


def test_launches_stay_in_their_stages(tmp_path):
    model = Model("kernel void add(global uint *y, uint base) { y[base + get_global_id(0)] += 1; }")
    y = model.input(np.uint32, 128)
    for model.stage, base in enumerate((0, 64, 64)):
        model.launch("add", 64, y, base)
    model.output(y)
    result = optimize(model.save(tmp_path / "model.thneed"), "--only", "merge,fuse")
    assert [launch.get("stage", 0) for launch in result.launches] == [0, 1, 2]
