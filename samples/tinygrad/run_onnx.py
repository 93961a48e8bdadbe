"""Run an ONNX net with one input and one output on tinygrad's OpenCL back end, under its JIT."""

import argparse
import math
import os

# tinygrad reads its device from the environment while it is imported.
os.environ.setdefault("DEV", "CL")

from tinygrad import Tensor, TinyJit
from tinygrad.nn.onnx import OnnxRunner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("net", help="an ONNX file")
    parser.add_argument("input", help="raw frames, back to back")
    parser.add_argument("output", help="gets each frame's result as soon as it is ready")
    arguments = parser.parse_args()

    runner = OnnxRunner(arguments.net)
    ((name, expected),) = runner.graph_inputs.items()
    shape = tuple(int(size) for size in expected.shape)
    frame_bytes = math.prod(shape) * expected.dtype.itemsize

    @TinyJit
    def net(frame: Tensor) -> Tensor:
        result: Tensor
        (result,) = runner({name: frame}).values()
        return result.float().realize()

    with open(arguments.input, "rb") as frames, open(arguments.output, "wb") as results:
        while frame := frames.read(frame_bytes):
            if len(frame) != frame_bytes:
                parser.exit(1, f"{arguments.input} ends in {len(frame)} of a frame's {frame_bytes} bytes\n")
            results.write(net(Tensor(frame, dtype=expected.dtype).reshape(shape).realize()).data())
            results.flush()


if __name__ == "__main__":
    main()
