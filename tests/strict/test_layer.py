"""The layer of make test-strict does what it claims, as a program that relies on a CPU driver finds."""

import sys

import support

CARELESS_APP = """
import ctypes, time
cl, handle = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p
for name in ("clCreateContext", "clCreateCommandQueue", "clCreateBuffer"):
    getattr(cl, name).restype = handle
platform, device, unified, size = handle(), handle(), ctypes.c_uint(), ctypes.c_size_t
cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
cl.clGetDeviceIDs(platform, size(0xFFFFFFFF), 1, ctypes.byref(device), None)
cl.clGetDeviceInfo(device, 0x1035, size(4), ctypes.byref(unified), None)
context = handle(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
queue = handle(cl.clCreateCommandQueue(context, device, size(0), None))
buffer = handle(cl.clCreateBuffer(context, size(0), size(4), None, None))
host = ctypes.create_string_buffer(b"none", 4)
cl.clEnqueueReadBuffer(queue, buffer, 0, size(0), size(4), host, 0, None, None)
time.sleep(0.2)
early = host.raw
cl.clFinish(queue)
print(unified.value, early, host.raw.hex())
"""


def test_memory_is_poisoned_and_apart_and_commands_wait_for_a_flush():
    env = {"OPENCL_LAYERS": support.BUILD / "tests/libstrict_layer.so", "LD_PRELOAD": support.SANITIZER}
    assert support.run([sys.executable, "-c", CARELESS_APP], env).stdout.split() == [
        "0",
        "b'none'",
        "cdcdcdcd",
    ]
