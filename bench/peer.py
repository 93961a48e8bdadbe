"""peer.py PEER NET INPUT OUTPUT [FRAMES]: runs a net on each frame of the input, with the runtime's own
defaults, in float32. With FRAMES it then prints the median seconds of so many more."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Runner = tuple[Callable[[Any], Any], tuple[int, ...]]
PICTURE = (1, 3, 224, 224)
WARM_UP_FRAMES = 3


def onnx_runtime(net: str) -> Runner:
    import onnxruntime

    session = onnxruntime.InferenceSession(net, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda frame: session.run(None, {name: frame})[0], PICTURE


def open_vino(net: str) -> Runner:
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = openvino.Core().compile_model(net, "CPU", settings).create_infer_request()
    return lambda frame: request.infer([frame], share_inputs=True, share_outputs=True)[0], PICTURE


def open_blas(net: str) -> Runner:
    matrix = np.load(net)
    product = np.empty_like(matrix)
    return lambda frame: np.matmul(frame, matrix, out=product), matrix.shape


def python_alone(_: str) -> Runner:
    """What a program in C would not pay."""
    return lambda frame: frame, (1,)


PEERS = {"ONNX Runtime": onnx_runtime, "OpenVINO": open_vino, "OpenBLAS": open_blas, "Python": python_alone}


def main() -> None:
    run, shape = PEERS[sys.argv[1]](sys.argv[2])
    frame = np.empty(shape, np.float32)
    with open(sys.argv[3], "rb") as frames, open(sys.argv[4], "wb") as results:
        while frames.readinto(frame.data):
            results.write(run(frame).data)
            results.flush()
    seconds = []
    for _ in range(WARM_UP_FRAMES + int(sys.argv[5]) if sys.argv[5:] else 0):
        start = time.perf_counter()
        run(frame)
        seconds.append(time.perf_counter() - start)
    if seconds:
        print(statistics.median(seconds[WARM_UP_FRAMES:]))


if __name__ == "__main__":
    main()
