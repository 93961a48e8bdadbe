"""A small network whose every tensor NumPy can compute, for the tools that look inside a model."""

import json

import numpy as np
import support
from model_file import ModelFile
from optimize.models import Model, random_values

COUNT = 64
SOURCE = """
kernel void scale(global float *y, global const float *x, global const float *w) {
    y[get_global_id(0)] = x[get_global_id(0)] * w[get_global_id(0)];
}
kernel void shift(global float *y, global const float *x, float by) {
    y[get_global_id(0)] = x[get_global_id(0)] + by;
}
kernel void relu(global float *x) {
    if (x[get_global_id(0)] < 0) x[get_global_id(0)] = 0;
}
"""
WEIGHTS = [random_values(np.float32, COUNT, seed) for seed in (10, 11)]
NO_CLANG = {"THNEED_CLANG": "/nonexistent"}


def chain(shift=0.5, weights=WEIGHTS):
    """Launches 0 to 3: scale, shift, relu in place, scale. Buffers are padded, and the first is reused."""
    model = Model(SOURCE)
    x = model.input(np.float32, COUNT)
    first, second = (model.scratch(np.float32, 2 * COUNT) for _ in range(2))
    model.launch("scale", COUNT, first, x, model.weights(weights[0]))
    model.launch("shift", COUNT, second, first, np.float32(shift))
    model.launch("relu", COUNT, second)
    model.launch("scale", COUNT, first, second, model.weights(weights[1]))
    model.output(first, count=COUNT)
    return model


def chain_tensors(x, shift=0.5, weights=WEIGHTS):
    scaled = x * weights[0]
    shifted = scaled + np.float32(shift)
    clipped = np.where(shifted < 0, np.float32(0), shifted)
    return [scaled, shifted, clipped, clipped * weights[1]]


def thneed(*words, status=0, env=None):
    result = support.run([support.THNEED, *words], env, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def as_json(*words, **keys):
    return json.loads(thneed(*words, "--json", **keys).stdout)


def with_hashes(path):
    """As a capture would leave it."""
    thneed("compile", path, "-o", path)
    assert all("hashes" in frame for frame in support.read_header(path)["frames"])
    return path


def launches_of(file):
    return [command for command in file.header["commands"] if command["op"] == "launch"]


def tampered(path, change, name="tampered.thneed"):
    """A copy with sound checksums, after change(file)."""
    file = ModelFile.read(path)
    change(file)
    return file.write(path.with_name(name))


def no_device(folder):
    (folder / "no-drivers").mkdir(exist_ok=True)
    return {"OCL_ICD_VENDORS": folder / "no-drivers"}
