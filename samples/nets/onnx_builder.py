"""Builds ONNX nets layer by layer, in operator set 10, since OpenCV 4.6 cannot read a later one's Clip."""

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

    def node(self, operator: str, inputs: list[str], channels: int, **attributes: float | list[int]) -> Value:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name=name, **attributes))
        return Value(name, channels)

    def constant(self, array: NDArray[np.generic]) -> str:
        name = f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(array, name))
        return name

    def parameters(self, layer: str, shape: tuple[int, ...]) -> list[str]:
        return [self.constant(array) for array in self.weight_source(layer, shape)]

    def convolution(
        self, layer: str, source: Value, channels: int, size: int, stride: int = 1, groups: int = 1
    ) -> Value:
        """Padded to keep the size, unless the kernel's own is even."""
        parameters = self.parameters(layer, (channels, source.channels // groups, size, size))
        return self.node(
            "Conv",
            [source.name, *parameters],
            channels,
            kernel_shape=[size] * 2,
            strides=[stride] * 2,
            pads=[size // 2 if size % 2 else 0] * 4,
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

    def relu6(self, source: Value) -> Value:
        return self.node("Clip", [source.name], source.channels, min=0.0, max=6.0)

    def with_constant(self, operator: str, source: Value, array: Floats | float) -> Value:
        return self.node(operator, [source.name, self.constant(np.array(array, np.float32))], source.channels)

    def reshape(self, source: Value, *shape: int) -> Value:
        return self.node("Reshape", [source.name, self.constant(np.array(shape, np.int64))], shape[-1])

    def transpose(self, source: Value, *axes: int) -> Value:
        return self.node("Transpose", [source.name], source.channels, perm=list(axes))

    def add(self, left: Value, right: Value) -> Value:
        return self.node("Add", [left.name, right.name], left.channels)

    def save(self, output: Value, path: Path) -> None:
        (last,) = (node for node in self.nodes if node.output[0] == output.name)
        last.output[0] = "scores"
        graph = helper.make_graph(
            self.nodes,
            path.stem,
            [helper.make_tensor_value_info(self.input.name, TensorProto.FLOAT, self.input_shape)],
            [helper.make_tensor_value_info("scores", TensorProto.FLOAT, (1, output.channels))],
            self.initializers,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 10)])
        onnx.checker.check_model(model)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Callers keep the file as a cache, so an interrupted run must not leave half of one.
        partial = path.with_suffix(".partial")
        partial.write_bytes(model.SerializeToString())
        partial.replace(path)
