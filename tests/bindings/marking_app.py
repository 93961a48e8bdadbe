"""A pyopencl app with marks. Its one argument says what it does."""

import sys

import numpy as np
import pyopencl as cl
import thneed

SOURCE = """
kernel void shift(global int *y, global const int *x, global const int *by, int gain) {
    y[get_global_id(0)] = x[get_global_id(0)] * gain - *by;
}"""
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue, shift = cl.CommandQueue(context), cl.Program(context, SOURCE).build().shift
x, y, by = (cl.Buffer(context, cl.mem_flags.READ_WRITE, size) for size in (96, 96, 4))
random, habit = np.random.default_rng(1), sys.argv[1]

for number in range(12):
    picture = random.integers(0, 1000, (4, 6), np.int32)
    offset, gain = random.integers(0, 1000, 2, np.int32)
    name = "again" if habit == "two nets" and number % 3 == 2 else "once"
    with thneed.frame(name) as frame:
        frame.input("gain", gain)
        frame.input("offset", offset)
        frame.input("picture", picture + 1 if habit == "wrong bytes" else picture)
        cl.enqueue_copy(queue, x, picture)
        cl.enqueue_copy(queue, by, np.array(offset))
        for _ in range(2 if name == "again" else 1):
            shift(queue, (24,), None, y, x, by, gain)
        result = np.empty((2, 12), np.int32)
        cl.enqueue_copy(queue, result, y)
        frame.output(f"shifted_{name}", result)
    print(result.sum())
