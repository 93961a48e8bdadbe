"""Write an ONNX net with seeded weights. Each takes 1x3x64x64 float32 and gives logits."""

import argparse
import math
from functools import partial
from pathlib import Path

import numpy as np
from architectures import resnet18
from onnx_builder import Floats, NetBuilder, Value

INPUT_SIDE = 64


def seeded_weights(random: np.random.Generator, _layer: str, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    # He's scale carries the input's variance through the ReLUs, so the logits still depend on it.
    scale = np.float32(math.sqrt(2 / math.prod(shape[1:])))
    weights = random.standard_normal(shape, dtype=np.float32) * scale
    return weights, random.standard_normal(shape[0], dtype=np.float32) * np.float32(0.01)


def small_cnn(net: NetBuilder) -> Value:
    value = net.input
    for index, channels in enumerate((8, 16, 32)):
        value = net.max_pool(net.relu(net.convolution(f"conv{index}", value, channels, 3)), 2)
    return net.dense("fc", net.global_average_pool(value), 10)


def mobilenet(net: NetBuilder) -> Value:
    value = net.relu(net.convolution("stem", net.input, 16, 3, stride=2))
    blocks = [(32, 1), (64, 2), (64, 1), (128, 2), (128, 1), (128, 1), (256, 2), (256, 1)]
    for index, (channels, stride) in enumerate(blocks):
        depthwise = net.convolution(f"depthwise{index}", value, value.channels, 3, stride, value.channels)
        value = net.relu(net.convolution(f"pointwise{index}", net.relu(depthwise), channels, 1))
    return net.dense("fc", net.global_average_pool(value), 100)


def main() -> None:
    architectures = {"small-cnn": small_cnn, "mobilenet": mobilenet, "resnet18": resnet18}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", choices=architectures)
    parser.add_argument("output", type=Path, help="the ONNX file to write")
    arguments = parser.parse_args()

    net = NetBuilder(partial(seeded_weights, np.random.default_rng(0)), INPUT_SIDE)
    net.save(architectures[arguments.architecture](net), arguments.output)


if __name__ == "__main__":
    main()
