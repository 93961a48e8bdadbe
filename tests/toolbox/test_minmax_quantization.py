"""What thneed minmax gives beyond the tensors' ranges: inputs, weights, channels, scales and progress."""

import json
import os
import subprocess

import numpy as np
import pytest
import support
from optimize.models import Model
from toolbox.calibration import assert_row, copier, minmax, normal, save, save_array

CONVOLUTION = """kernel void convolve(global float *y, global const float *x, global const float *w) {
    int i = get_global_id(0), out = i / 100, row = i / 10 % 10, column = i % 10;
    float sum = 0;
    for (int in = 0; in < 5; in++)
        for (int k = 0; k < 9; k++)
            sum += x[in * 144 + (row + k / 3) * 12 + column + k % 3] * w[out * 45 + in * 9 + k];
    y[i] = sum;
}"""
WEIGHTS, RECORDS = normal(7, 5, 3, 3, seed=1), normal(9, 5, 12, 12) + 1


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    model, folder = Model(CONVOLUTION), tmp_path_factory.mktemp("convolution")
    y = model.scratch(np.float32, 700)
    model.launch("convolve", 700, y, model.input(np.float32, 720), model.weights(WEIGHTS))
    model.output(y)
    return save(model, folder), save_array(folder / "records.npy", RECORDS.reshape(9, -1))


@pytest.fixture(scope="module")
def ranges(files):
    return json.loads(minmax(*files, "--channels", "--json").stdout)


def test_inputs_and_weights_have_rows(ranges):
    assert_row(ranges["inputs"][0], RECORDS)
    assert [(row["min"], row["max"]) for row in ranges["weights"]] == [(WEIGHTS.min(), WEIGHTS.max())]


def test_scales_spread_the_range_over_int8(ranges):
    data, weights = ranges["inputs"][0], ranges["weights"][0]
    assert np.rint(
        np.array([RECORDS.min(), RECORDS.max()]) / data["scale"] + data["zero_point"]
    ).tolist() == [-128, 127]
    assert (weights["scale"], weights["zero_point"]) == (pytest.approx(np.abs(WEIGHTS).max() / 127), 0)


def test_channels_follow_the_kernels_indexing(ranges, files):
    outputs = np.frombuffer(support.replay(*files), np.float32).reshape(9, 7, 100)
    for kind, channels in (
        ("inputs", RECORDS.swapaxes(0, 1)),
        ("tensors", outputs.swapaxes(0, 1)),
        ("weights", WEIGHTS),
    ):
        found = ranges[kind][0]["channels"]
        assert found["min"] == [channel.min() for channel in channels], kind
        assert found["max"] == [channel.max() for channel in channels], kind


def test_channels_do_not_depend_on_the_jobs(files):
    assert minmax(*files, "-c", "-j", 1).stdout == minmax(*files, "-c", "-j", 3).stdout


def test_stated_shape_gives_channels(tmp_path):
    records = normal(6, 4, 5, 3)
    model = save(copier("float32", "float", 60, shape=[4, 5, 3]), tmp_path)
    found = json.loads(minmax(model, save_array(tmp_path / "set.npy", records), "-c", "--json").stdout)
    assert found["inputs"][0]["channels"]["max"] == records.max(axis=(0, 1, 2)).tolist()


@pytest.mark.parametrize("on_terminal", [False, True])
def test_progress_shows_before_any_record_has_come(on_terminal, files):
    reader, writer = os.openpty() if on_terminal else os.pipe()
    command, env = [support.THNEED, "minmax", files[0], "-"], support.environment({"THNEED_PROGRESS": None})
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=writer, env=env
    ) as process:
        os.close(writer)
        assert b" s: " in os.read(reader, 200)
        assert b"over 9 records" in process.communicate(RECORDS.tobytes())[0]
    os.close(reader)
