"""Download one of timm's pretrained ImageNet classifiers, and write it as ONNX.

Each takes 1x3x224x224 float32 (RGB, normalized as its model card says) and gives 1,000 logits.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from architectures import mobilenet_v2, resnet18, vit_tiny
from huggingface_hub import hf_hub_download
from onnx_builder import Floats, NetBuilder
from safetensors.numpy import load_file

NETS = {
    "resnet18": ("timm/resnet18.a1_in1k", resnet18),
    "mobilenet-v2": ("timm/mobilenetv2_100.ra_in1k", mobilenet_v2),
    "vit-tiny": ("timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k", vit_tiny),
}
INPUT_SIDE = 224
BATCH_NORM_EPSILON = np.float32(1e-5)


def batch_norm_after(layer: str) -> str:
    block, _, name = layer.rpartition(".")
    if block.startswith("blocks."):
        order = ["conv_dw", "conv_pw"] if block == "blocks.0.0" else ["conv_pw", "conv_dw", "conv_pwl"]
        return f"{block}.bn{order.index(name) + 1}"
    ends = {"conv_stem": "bn1", "conv_head": "bn2"}
    return ends.get(layer, layer.replace("conv", "bn").replace("downsample.0", "downsample.1"))


def folded_weights(tensors: dict[str, Floats], layer: str, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """A layer's weights and bias, with the batch normalization that follows it folded in."""
    if layer == "embeddings":
        return tensors["cls_token"], tensors["pos_embed"]
    weights = tensors[f"{layer}.weight"]
    if weights.shape != shape:
        raise ValueError(f"{layer} has the shape {weights.shape}, not {shape}")
    if f"{layer}.bias" in tensors:
        return weights, tensors[f"{layer}.bias"]
    norm = batch_norm_after(layer)
    scale = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
    bias = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * scale
    return weights * scale.reshape(-1, 1, 1, 1), bias


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("net", choices=NETS)
    parser.add_argument("output", type=Path, help="the ONNX file to write")
    arguments = parser.parse_args()

    repository, architecture = NETS[arguments.net]
    tensors = load_file(hf_hub_download(repository, "model.safetensors"))
    net = NetBuilder(partial(folded_weights, tensors), INPUT_SIDE)
    net.save(architecture(net), arguments.output)


if __name__ == "__main__":
    main()
