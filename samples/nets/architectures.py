"""Three image classifiers, with timm's layer names. Batch normalization is the weight source's to fold in."""

import math

import numpy as np
from onnx_builder import Floats, NetBuilder, Value


def residual_block(net: NetBuilder, block: str, source: Value, channels: int) -> Value:
    stride = channels // source.channels
    branch = net.relu(net.convolution(f"{block}.conv1", source, channels, 3, stride))
    branch = net.convolution(f"{block}.conv2", branch, channels, 3)
    shortcut = net.convolution(f"{block}.downsample.0", source, channels, 1, stride) if stride > 1 else source
    return net.relu(net.add(branch, shortcut))


def resnet18(net: NetBuilder) -> Value:
    value = net.max_pool(net.relu(net.convolution("conv1", net.input, 64, 7, stride=2)), 3)
    for stage, channels in enumerate((64, 128, 256, 512), start=1):
        for block in range(2):
            value = residual_block(net, f"layer{stage}.{block}", value, channels)
    return net.dense("fc", net.global_average_pool(value), 1000)


def inverted_block(net: NetBuilder, block: str, source: Value, channels: int, stride: int) -> Value:
    wide = 6 * source.channels
    value = net.relu6(net.convolution(f"{block}.conv_pw", source, wide, 1))
    value = net.relu6(net.convolution(f"{block}.conv_dw", value, wide, 3, stride, groups=wide))
    value = net.convolution(f"{block}.conv_pwl", value, channels, 1)
    return net.add(value, source) if stride == 1 and channels == source.channels else value


def mobilenet_v2(net: NetBuilder) -> Value:
    value = net.relu6(net.convolution("conv_stem", net.input, 32, 3, stride=2))
    value = net.relu6(net.convolution("blocks.0.0.conv_dw", value, 32, 3, groups=32))
    value = net.convolution("blocks.0.0.conv_pw", value, 16, 1)
    stages = [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (channels, blocks, stride) in enumerate(stages, start=1):
        for block in range(blocks):
            value = inverted_block(net, f"blocks.{stage}.{block}", value, channels, 1 if block else stride)
    value = net.relu6(net.convolution("conv_head", value, 1280, 1))
    return net.dense("classifier", net.global_average_pool(value), 1000)


def layer_norm(net: NetBuilder, layer: str, source: Value, rank: int = 3) -> Value:
    def mean(value: Value) -> Value:
        return net.node("ReduceMean", [value.name], 1, axes=[rank - 1])

    centered = net.node("Sub", [source.name, mean(source).name], source.channels)
    variance = mean(net.node("Mul", [centered.name, centered.name], source.channels))
    deviation = net.node("Sqrt", [net.with_constant("Add", variance, 1e-6).name], 1)
    normal = net.node("Div", [centered.name, deviation.name], source.channels)
    scale, bias = net.weight_source(layer, (source.channels,))
    return net.with_constant("Add", net.with_constant("Mul", normal, scale), bias)


def linear(net: NetBuilder, source: Value, weights: Floats, bias: Floats) -> Value:
    product = net.node("MatMul", [source.name, net.constant(np.ascontiguousarray(weights.T))], len(bias))
    return net.with_constant("Add", product, bias)


def attention(net: NetBuilder, layer: str, source: Value, tokens: int, heads: int) -> Value:
    width = source.channels
    weights, bias = net.weight_source(f"{layer}.qkv", (3 * width, width))
    queries, keys, values = (
        net.reshape(linear(net, source, *part), 1, tokens, heads, width // heads)
        for part in zip(np.split(weights, 3), np.split(bias, 3), strict=True)
    )
    pair = [net.transpose(queries, 0, 2, 1, 3).name, net.transpose(keys, 0, 2, 3, 1).name]
    scores = net.with_constant("Mul", net.node("MatMul", pair, tokens), math.sqrt(heads / width))
    shares = net.node("Softmax", [scores.name], tokens, axis=3)
    mixed = net.node("MatMul", [shares.name, net.transpose(values, 0, 2, 1, 3).name], width // heads)
    joined = net.reshape(net.transpose(mixed, 0, 2, 1, 3), 1, tokens, width)
    return linear(net, joined, *net.weight_source(f"{layer}.proj", (width, width)))


def perceptron(net: NetBuilder, layer: str, source: Value) -> Value:
    width = source.channels
    hidden = linear(net, source, *net.weight_source(f"{layer}.fc1", (4 * width, width)))
    error = net.node("Erf", [net.with_constant("Mul", hidden, math.sqrt(0.5)).name], hidden.channels)
    gate = net.with_constant("Mul", net.with_constant("Add", error, 1), 0.5)
    gelu = net.node("Mul", [hidden.name, gate.name], hidden.channels)
    return linear(net, gelu, *net.weight_source(f"{layer}.fc2", (width, 4 * width)))


def vit_tiny(net: NetBuilder) -> Value:
    width, patch = 192, 16
    patches = (net.input_shape[-1] // patch) ** 2
    value = net.convolution("patch_embed.proj", net.input, width, patch, stride=patch)
    value = net.transpose(net.reshape(value, 1, width, patches), 0, 2, 1)
    token, positions = net.weight_source("embeddings", (1, 1, width))
    value = net.node("Concat", [net.constant(token), value.name], width, axis=1)
    value = net.with_constant("Add", value, positions)
    for block in (f"blocks.{index}" for index in range(12)):
        normal = layer_norm(net, f"{block}.norm1", value)
        value = net.add(value, attention(net, f"{block}.attn", normal, patches + 1, heads=3))
        value = net.add(value, perceptron(net, f"{block}.mlp", layer_norm(net, f"{block}.norm2", value)))
    first = net.node("Gather", [value.name, net.constant(np.array(0, np.int64))], width, axis=1)
    return net.dense("head", layer_norm(net, "norm", first, rank=2), 1000)
