"""Run a small CNN with seeded weights on tinygrad's OpenCL back end.

A frame is 1x3x32x32 float32 in and 10 float32 out.
"""

import argparse
import math
import os
import random
from array import array
from collections.abc import Callable
from typing import cast

# tinygrad reads its device from the environment while it is imported.
os.environ.setdefault("DEV", "CL")

from tinygrad import Context, Tensor, TinyJit, dtypes, nn

INPUT_SHAPE = (1, 3, 32, 32)
FRAME_BYTES = 3 * 32 * 32 * 4
FEATURE_COUNT = 64
VARIANTS = ("plain", "jit", "image", "recurrent", "recurrent-plain")


def relu_and_pool(activations: Tensor) -> Tensor:
    return cast(Tensor, activations.relu().max_pool2d())


class SmallCnn:
    def __init__(self) -> None:
        self.first = nn.Conv2d(3, 16, 3, padding=1)
        self.second = nn.Conv2d(16, 32, 3, padding=1)
        self.hidden = nn.Linear(32 * 8 * 8, FEATURE_COUNT)
        self.classifier = nn.Linear(FEATURE_COUNT, 10)

    def features(self, image: Tensor) -> Tensor:
        activations = image.sequential([self.first, relu_and_pool, self.second, relu_and_pool])
        return self.hidden(activations.flatten(1)).relu()

    def __call__(self, image: Tensor) -> Tensor:
        return self.classifier(self.features(image)).softmax().realize()


class RecurrentCnn(SmallCnn):
    """Mixes each frame's features into a state that never leaves the device."""

    def __init__(self) -> None:
        super().__init__()
        self.feedback = nn.Linear(FEATURE_COUNT, FEATURE_COUNT)
        self.state = Tensor.empty(1, FEATURE_COUNT)

    def __call__(self, image: Tensor) -> Tensor:
        next_state = (self.features(image) + self.feedback(self.state)).tanh().realize()
        self.state.assign(next_state).realize()
        return self.classifier(self.state).softmax().realize()


def load_seeded_weights(net: SmallCnn) -> None:
    """Uploads them as a checkpoint's would be: tinygrad's own generator would add kernels to the start-up."""
    generator = random.Random(0)
    for tensor in nn.state.get_parameters(net):
        count = int(tensor.numel())
        limit = math.sqrt(3 * int(tensor.shape[0]) / count) if tensor.ndim > 1 else 0.1
        values = array("f", [generator.uniform(-limit, limit) for _ in range(count)])
        tensor.replace(Tensor(values.tobytes(), dtype=dtypes.float32).reshape(tensor.shape)).realize()


def load_net(variant: str) -> Callable[[Tensor], Tensor]:
    net = RecurrentCnn() if variant.startswith("recurrent") else SmallCnn()
    load_seeded_weights(net)
    return net if variant.endswith("plain") else TinyJit(net)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", choices=VARIANTS)
    parser.add_argument("input", help="raw frames, back to back")
    parser.add_argument("output", help="gets each frame's result as soon as it is ready")
    arguments = parser.parse_args()

    net = load_net(arguments.variant)
    with (
        open(arguments.input, "rb") as frames,
        open(arguments.output, "wb") as results,
        Context(IMAGE=2 if arguments.variant == "image" else 0),
    ):
        while frame := frames.read(FRAME_BYTES):
            if len(frame) != FRAME_BYTES:
                parser.exit(1, f"{arguments.input} ends in {len(frame)} of a frame's {FRAME_BYTES} bytes\n")
            image = Tensor(frame, dtype=dtypes.float32).reshape(INPUT_SHAPE).realize()
            results.write(net(image).data())
            results.flush()


if __name__ == "__main__":
    main()
