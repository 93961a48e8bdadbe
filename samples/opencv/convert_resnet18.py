"""Download the pretrained timm/resnet18.a1_in1k and write it as ONNX.

It takes 1x3x224x224 float32 (RGB, normalized with ImageNet's mean and deviation) and gives 1,000 logits.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnx_builder import Floats, NetBuilder, resnet18
from safetensors.numpy import load_file

MODEL = "timm/resnet18.a1_in1k"
INPUT_SIDE = 224
BATCH_NORM_EPSILON = np.float32(1e-5)


def folded_weights(tensors: dict[str, Floats], layer: str, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """A layer's weights and bias, with the batch normalization that follows it folded in."""
    weights = tensors[f"{layer}.weight"]
    if weights.shape != shape:
        raise ValueError(f"{MODEL}: {layer} has the shape {weights.shape}, not {shape}")
    if layer == "fc":
        return weights, tensors["fc.bias"]
    norm = layer.replace("conv", "bn").replace("downsample.0", "downsample.1")
    scale = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
    bias = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * scale
    return weights * scale.reshape(-1, 1, 1, 1), bias


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the ONNX file to write")
    arguments = parser.parse_args()

    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    net = NetBuilder(partial(folded_weights, tensors), INPUT_SIDE)
    net.save(resnet18(net), arguments.output)


if __name__ == "__main__":
    main()
