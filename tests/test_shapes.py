"""A capture finds the ports' shapes where the kernels' indexing shows them, and guesses none."""

import pytest
import support

APP = """
import sys
import numpy as np
import pyopencl as cl

body, sizes, *counts = sys.argv[1], eval(sys.argv[2]), *map(int, sys.argv[3:])
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue, random = cl.CommandQueue(context), np.random.default_rng(0)
source = "kernel void net(global const float *x, global float *y, global const float *w) {"
net = cl.Program(context, source + "int i = get_global_id(0), j = get_global_id(1);" + body + "}").build().net
x, y = (cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * count) for count in counts)
flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
w = cl.Buffer(context, flags, hostbuf=random.random(216, np.float32))
for _ in range(5):
    cl.enqueue_copy(queue, x, random.random(counts[0], np.float32))
    net(queue, sizes, None, x, y, w)
    cl.enqueue_copy(queue, np.empty(counts[1], np.float32), y)
"""
CONVOLUTION = """float sum = 0;
for (int c = 0; c < 3; c++) for (int k = 0; k < 9; k++)
    sum += x[c * 168 + (i / 12 % 10 + k / 3) * 14 + i % 12 + k % 3] * w[i / 120 * 27 + c * 9 + k];
y[i] = sum;"""


@pytest.mark.parametrize(
    ("body", "sizes", "counts", "shapes"),
    [
        ("y[j * 20 + i] = x[j * 20 + i] * 2;", (20, 6), (120, 120), ([6, 20], [6, 20])),
        ("y[i * 6 + j] = x[j * 20 + i];", (20, 6), (120, 120), ([6, 20], [20, 6])),
        (CONVOLUTION, (960,), (504, 960), ([3, 12, 14], [8, 10, 12])),
        ("y[i] = x[i] + 1;", (120,), (120, 120), (None, None)),
        ("for (int k = 0; k < 4; k++) y[4 * i + k] = x[4 * i + k] + 1;", (30,), (120, 120), (None, None)),
    ],
    ids=["grid", "transpose", "flat convolution", "element-wise", "unrolled"],
)
def test_shapes(body, sizes, counts, shapes, tmp_path):
    command = ["/usr/bin/python3", "-c", APP, body, sizes, *counts]
    header = support.read_header(support.capture(command, tmp_path / "model.thneed").model)
    ports = header["inputs"] + header["outputs"]
    assert [(port["type"], port.get("shape")) for port in ports] == [("float32", shape) for shape in shapes]
