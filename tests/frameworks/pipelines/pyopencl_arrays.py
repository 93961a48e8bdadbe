"""A running background model on pyopencl's arrays: 1,024 bytes in; 1,024 floats and their sum out."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from frame_files import map_frames
from pyopencl.tools import ImmediateAllocator, MemoryPool

SIZE = 1024

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
pool = MemoryPool(ImmediateAllocator(queue))
gain = cl_array.to_device(queue, np.linspace(1, 2, SIZE, dtype=np.float32), allocator=pool)
background = cl_array.zeros(queue, SIZE, np.float32, allocator=pool)


def subtract_background(samples):
    global background
    signal = cl_array.to_device(queue, samples, allocator=pool).astype(np.float32) * gain
    background = background.mul_add(np.float32(0.75), signal, np.float32(0.25))
    residual = signal - background
    total = cl_array.sum(residual)
    return np.append(residual.get(), total.get())


map_frames(subtract_background, (SIZE,))
