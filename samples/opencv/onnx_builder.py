"""Builds convolutional ONNX nets out of the layers that OpenCV runs entirely on an OpenCL device."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
# Gives a layer's weights, of the shape asked for, and its bias.
WeightSource = Callable[[str, tuple[int, ...]], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Value:
    name: str
    channels: int


class NetBuilder:
    def __init__(self, weight_source: WeightSource, input_side: int) -> None:
        self.weight_source = weight_source
        self.input_shape = (1, 3, input_side, input_side)
        self.input = Value("image", 3)
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []

    def node(self, operator: str, inputs: list[str], channels: int, **attributes: int | list[int]) -> Value:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name=name, **attributes))
        return Value(name, channels)

    def parameters(self, layer: str, shape: tuple[int, ...]) -> list[str]:
        names = [f"{layer}.weight", f"{layer}.bias"]
        self.initializers += map(numpy_helper.from_array, self.weight_source(layer, shape), names)
        return names

    def convolution(
        self, layer: str, source: Value, channels: int, size: int, stride: int = 1, groups: int = 1
    ) -> Value:
        parameters = self.parameters(layer, (channels, source.channels // groups, size, size))
        return self.node(
            "Conv",
            [source.name, *parameters],
            channels,
            kernel_shape=[size] * 2,
            strides=[stride] * 2,
            pads=[size // 2] * 4,
            group=groups,
        )

    def dense(self, layer: str, source: Value, channels: int) -> Value:
        flat = self.node("Flatten", [source.name], source.channels)
        parameters = self.parameters(layer, (channels, source.channels))
        return self.node("Gemm", [flat.name, *parameters], channels, transB=1)

    def max_pool(self, source: Value, size: int) -> Value:
        return self.node(
            "MaxPool",
            [source.name],
            source.channels,
            kernel_shape=[size] * 2,
            strides=[2] * 2,
            pads=[(size - 1) // 2] * 4,
        )

    def global_average_pool(self, source: Value) -> Value:
        return self.node("GlobalAveragePool", [source.name], source.channels)

    def relu(self, source: Value) -> Value:
        return self.node("Relu", [source.name], source.channels)

    def add(self, left: Value, right: Value) -> Value:
        return self.node("Add", [left.name, right.name], left.channels)

    def save(self, output: Value, path: Path) -> None:
        graph = helper.make_graph(
            self.nodes,
            path.stem,
            [helper.make_tensor_value_info(self.input.name, TensorProto.FLOAT, self.input_shape)],
            [helper.make_tensor_value_info(output.name, TensorProto.FLOAT, (1, output.channels))],
            self.initializers,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)])
        onnx.checker.check_model(model)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Callers keep the file as a cache, so an interrupted run must not leave half of one.
        partial = path.with_suffix(".partial")
        partial.write_bytes(model.SerializeToString())
        partial.replace(path)


def residual_block(net: NetBuilder, block: str, source: Value, channels: int) -> Value:
    stride = channels // source.channels
    branch = net.relu(net.convolution(f"{block}.conv1", source, channels, 3, stride))
    branch = net.convolution(f"{block}.conv2", branch, channels, 3)
    shortcut = net.convolution(f"{block}.downsample.0", source, channels, 1, stride) if stride > 1 else source
    return net.relu(net.add(branch, shortcut))


def resnet18(net: NetBuilder) -> Value:
    """With timm's layer names, and batch normalization left for the weight source to fold in."""
    value = net.max_pool(net.relu(net.convolution("conv1", net.input, 64, 7, stride=2)), 3)
    for stage, channels in enumerate((64, 128, 256, 512), start=1):
        for block in range(2):
            value = residual_block(net, f"layer{stage}.{block}", value, channels)
    return net.dense("fc", net.global_average_pool(value), 1000)
