"""What the GPU that STRICT_PROFILE names does differently, and how the engine copes."""

import json
import os

import numpy as np
import pytest
import support
from apps.runner import habit, lines_with
from drivers.moves import REBUILT, installed
from frameworks.test_samples import RUN_TINYGRAD, TINYGRAD_INPUT_FLOATS, app_output, opencv_app
from optimize.models import Model, optimize

PROFILE = os.environ["STRICT_PROFILE"]
only_mobile = pytest.mark.skipif(PROFILE == "discrete", reason="a mobile GPU's habit")

SOURCE = """
kernel void c(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0)]; }
kernel void d(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0)]; }
"""
GROUP = {"adreno": 1024, "mali": 384, "discrete": 1024}[PROFILE]


def replay_log(model, *arguments, env=None, status=0):
    result = support.run([support.REPLAY, model, *arguments], env, check=False)
    assert result.returncode == status, result.stderr
    return result.stderr


def run_copy(folder, kernel="c", source=SOURCE, status=0, offset=0, target=None):
    model = Model(source)
    out = model.view(model.scratch(np.float32, offset + GROUP), offset, GROUP)
    model.launch(kernel, GROUP, model.input(np.float32, GROUP), out, local=GROUP)
    model.output(out)
    if target:
        model.header["targets"] = [target]
    frame = support.write_float_frames(folder / "frame.bin", GROUP, 1, seed=1)
    return replay_log(model.save(folder / "model.thneed", recorded=0), frame, status=status)


def this_device():
    [device] = json.loads(support.run([support.THNEED, "devices", "--json"]).stdout)["devices"]
    return device


def test_device_is_a_gpu():
    assert this_device()["type"] == "GPU"


def test_group_limit_depends_on_the_kernel(tmp_path):
    run_copy(tmp_path, "c")
    assert f"its work-group has {GROUP} items, and the limit" in run_copy(tmp_path, "d", status=1)


def test_launch_that_the_driver_accepts_and_fails_later_is_an_error(tmp_path):
    """On the device that a model is for, the kernel's own limit is left to the driver."""
    device = this_device()
    target = {"platform": device["platform"], "device": device["name"], "driver": device["driver"]}
    log = run_copy(tmp_path, "d", status=1, target=target)
    assert ("INVALID_WORK_GROUP_SIZE" if PROFILE == "adreno" else "OUT_OF_RESOURCES") in log


def test_sub_buffer_alignment(tmp_path):
    alignment = 512 if PROFILE == "discrete" else 128
    run_copy(tmp_path, offset=alignment // 4)
    assert str(alignment) in run_copy(tmp_path, offset=alignment // 8, status=1)


def test_largest_allocation(tmp_path):
    assert "INVALID_BUFFER_SIZE" in run_copy(tmp_path, offset=1 << 29, status=1)


@only_mobile
def test_error_that_comes_with_the_kernel_is_the_compilers(tmp_path):
    log = run_copy(tmp_path, source=SOURCE.replace("= in", "= (double)in"), status=1)
    assert "it does not build on" in log
    assert "double" in log


@only_mobile
def test_binary_that_is_refused_with_the_kernel_gives_way_to_the_source(captured):
    app = captured("accumulator")
    frames, output = app.unseen_frames(), app.directory / "replayed.bin"
    log = replay_log(app.model, app.save(frames), "-o", output, env={"STRICT_REFUSES_BINARIES": 1})
    assert len(lines_with("the driver refuses its binary", log)) == len(lines_with(REBUILT, log)) == 1
    support.assert_same_bytes(output.read_bytes(), app.run(frames).output)


def test_binaries_are_not_given_to_a_device_of_another_version(captured, tmp_path):
    app, other = captured("accumulator"), {"STRICT_DEVICE_VERSION": "OpenCL 2.0 Adreno(TM) 640"}
    frames, stripped = app.save(app.random_frames()), tmp_path / "stripped.thneed"
    assert REBUILT not in replay_log(app.model, frames)
    assert REBUILT in replay_log(app.model, frames, env=other)
    support.run([support.THNEED, "compile", app.model, "--strip", "-o", stripped])
    assert "not OpenCL 2.0 Adreno(TM) 640" in replay_log(stripped, frames, env=other, status=1)
    support.run([support.THNEED, "compile", app.model, "-o", tmp_path / "both.thneed"], other)
    for env in (None, other):
        assert REBUILT not in replay_log(tmp_path / "both.thneed", frames, env=env)


@pytest.mark.skipif(PROFILE != "adreno", reason="Qualcomm's extensions")
def test_recording_is_captured(tmp_path):
    app = habit("recordable_queue", tmp_path)
    app.capture(app.random_frames(12))
    app.assert_replays()


@pytest.mark.parametrize(
    "name",
    ["small-cnn", "jit", *(pytest.param(name, marks=pytest.mark.thorough) for name in ("image", "resnet18"))],
)
def test_framework(name, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCV_OPENCL_DEVICE", ":GPU:")
    # tinygrad keys its binaries by the device's name, which here hides the real driver.
    monkeypatch.setenv("CACHEDB", str(tmp_path / "cache.db"))
    if name == "image":
        monkeypatch.setenv("OCL_ICD_VENDORS", str(installed("intel")))
    is_tinygrad = name in ("jit", "image")
    app = [*RUN_TINYGRAD, name] if is_tinygrad else opencv_app(name)
    floats = TINYGRAD_INPUT_FLOATS if is_tinygrad else 3 * 64 * 64
    seen, unseen = (support.write_float_frames(tmp_path / f"{seed}.bin", floats, 6, seed) for seed in (1, 2))
    model = support.capture([*app, seen, tmp_path / "seen.output"], tmp_path / "model.thneed").model
    expected = app_output(app, unseen)
    support.assert_same_bytes(support.replay(model, unseen), expected)
    support.assert_same_bytes(support.replay(optimize(model).path, unseen), expected)
