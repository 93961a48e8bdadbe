"""clblast_gemm.py MATRIX.npy INPUT OUTPUT: multiplies each square matrix of floats by that, with CLBlast."""

import ctypes
import sys

import numpy as np
import pyopencl as cl

ROW_MAJOR, NOT_TRANSPOSED = 101, 111


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    matrix = np.load(sys.argv[1])
    left, right, product = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=matrix) for _ in range(3))
    side, zero = ctypes.c_size_t(len(matrix)), ctypes.c_size_t(0)
    a, b, c = ((ctypes.c_void_p(buffer.int_ptr), zero, side) for buffer in (left, right, product))
    arguments = (
        ROW_MAJOR,
        NOT_TRANSPOSED,
        NOT_TRANSPOSED,
        side,
        side,
        side,
        ctypes.c_float(1),
        *a,
        *b,
        ctypes.c_float(0),
        *c,
    )
    multiply = ctypes.CDLL("libclblast.so.1").CLBlastSgemm
    with open(sys.argv[2], "rb") as frames, open(sys.argv[3], "wb") as results:
        while frames.readinto(matrix.data):
            cl.enqueue_copy(queue, left, matrix)
            if status := multiply(*arguments, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None):
                sys.exit(f"CLBlastSgemm failed with {status}")
            cl.enqueue_copy(queue, matrix, product)
            results.write(matrix.data)
            results.flush()


if __name__ == "__main__":
    main()
