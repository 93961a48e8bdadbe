"""Every sample's replay gives the app's bytes, on frames that the capture never saw, also once optimized."""

import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from drivers.moves import installed
from machine_code.native import compile_for_cpu
from openpilot.commands import FORMS, assert_exports
from optimize.models import optimize
from support import BUILD, ROOT, assert_same_bytes, capture, replay, run, write_float_frames

SAMPLES = ROOT / "samples"
MODEL_RUNNER = BUILD / "model_runner"
FASHION_MNIST = [sys.executable, SAMPLES / "model_runner/fashion_mnist.py"]
RUN_OPENCV = [sys.executable, SAMPLES / "opencv/run_net.py"]
RUN_TINYGRAD = [sys.executable, SAMPLES / "tinygrad/run_net.py"]

OPENCV_SIDES = {"small-cnn": 64, "mobilenet": 64, "resnet18": 64, "pretrained-resnet18": 224}
TINYGRAD_VARIANTS = ["plain", "jit", "image", "recurrent", "recurrent-plain"]
TINYGRAD_INPUT_FLOATS = 3 * 32 * 32
OPTIMIZED = ["small-cnn", "mobilenet", "resnet18", "jit", "image", "recurrent"]


def onnx_net(name):
    """Makes the net unless the build folder has one that is newer than the scripts."""
    path = BUILD / "samples" / f"{name}.onnx"
    scripts = SAMPLES / "nets"
    if not path.exists() or any(
        script.stat().st_mtime > path.stat().st_mtime for script in scripts.glob("*.py")
    ):
        if name.startswith("pretrained-"):
            run([sys.executable, scripts / "pretrained_net.py", name.removeprefix("pretrained-"), path])
        else:
            run([sys.executable, scripts / "generate_net.py", name, path])
    return path


def opencv_app(name):
    return [*RUN_OPENCV, "--side", OPENCV_SIDES[name], onnx_net(name)]


def app_output(app, frames):
    output = frames.with_suffix(".output")
    run([*app, frames, output])
    return output.read_bytes()


def capture_at_224(app, folder):
    """Gives the model, and frames that it has not seen."""
    captured, unseen = (write_float_frames(folder / f"{seed}.bin", 3 * 224 * 224, 5, seed) for seed in (1, 2))
    return capture([*app, captured, folder / "captured.output"], folder / "model.thneed").model, unseen


def float_rows(output, frame_count):
    return np.frombuffer(output, np.float32).reshape(frame_count, -1)


class Sample(NamedTuple):
    model: Path
    unseen: Path
    expected: bytes

    def assert_replays(self, model):
        assert_same_bytes(replay(model, self.unseen), self.expected)


@pytest.fixture
def real_images(monkeypatch):
    """tinygrad lays its images over buffers, which PoCL cannot."""
    monkeypatch.setenv("OCL_ICD_VENDORS", str(installed("intel")))


@pytest.fixture
def sample(name, made_once, request):
    if name == "image":
        request.getfixturevalue("real_images")

    def make(folder):
        # For tinygrad more frames than were captured, so that state has to carry on past the recording's end.
        app, floats, counts = [*RUN_TINYGRAD, name], TINYGRAD_INPUT_FLOATS, (8, 21)
        if name in OPENCV_SIDES:
            app, floats, counts = opencv_app(name), 3 * OPENCV_SIDES[name] ** 2, (5, 6)
        captured = write_float_frames(folder / "captured.bin", floats, counts[0], seed=1)
        unseen = write_float_frames(folder / "unseen.bin", floats, counts[1], seed=2)
        capture([*app, captured, folder / "captured.output"], folder / "model.thneed")
        rows = float_rows(app_output(app, unseen), counts[1])
        assert np.isfinite(rows).all()
        assert len(np.unique(rows, axis=0)) == len(rows), "the output does not depend on the input"

    folder = made_once(("sample", name), make)
    return Sample(folder / "model.thneed", folder / "unseen.bin", (folder / "unseen.output").read_bytes())


def with_quick(names, *quick):
    return [pytest.param(name, marks=[] if name in quick else pytest.mark.thorough) for name in names]


@pytest.mark.parametrize("name", with_quick([*OPENCV_SIDES, *TINYGRAD_VARIANTS], "small-cnn", "recurrent"))
def test_replay_matches(sample):
    sample.assert_replays(sample.model)


@pytest.mark.parametrize("name", with_quick(OPTIMIZED, "small-cnn"))
def test_optimized_replay_matches(sample):
    result = optimize(sample.model)
    sample.assert_replays(result.path)
    assert result.changes("tile") + result.changes("widen") + result.changes("bake") > 0


@pytest.mark.parametrize("name", with_quick([*OPENCV_SIDES, *TINYGRAD_VARIANTS], "small-cnn", "recurrent"))
def test_machine_code_matches(sample):
    sample.assert_replays(compile_for_cpu(sample.model, "--strip")[0])


@pytest.mark.parametrize("name", with_quick(["small-cnn", "jit", "image", "recurrent"], "recurrent"))
def test_export_for_openpilot_matches(sample):
    for options in FORMS.values():
        assert_exports(sample.model, sample.unseen, sample.expected, *options)


@pytest.mark.thorough
@pytest.mark.parametrize("in_half_images", [False, True])
@pytest.mark.parametrize("net", ["resnet18", "mobilenet-v2", "vit-tiny"])
def test_trained_net_in_tinygrad(net, in_half_images, request, monkeypatch, tmp_path):
    if in_half_images:
        request.getfixturevalue("real_images")
        monkeypatch.setenv("IMAGE", "2")
        monkeypatch.setenv("FLOAT16", "1")
    app = [sys.executable, SAMPLES / "tinygrad/run_onnx.py", onnx_net(f"pretrained-{net}")]
    model, unseen = capture_at_224(app, tmp_path)
    assert_same_bytes(replay(model, unseen), app_output(app, unseen))


@pytest.mark.thorough
def test_mobilenet_in_opencv_runs_with_its_steps(tmp_path):
    app, step = [*RUN_OPENCV, "--side", 224, onnx_net("pretrained-mobilenet-v2")], tmp_path / "step.so"
    model, unseen = capture_at_224(app, tmp_path)
    run(["cc", "-shared", "-fPIC", "-I", ROOT / "include", SAMPLES / "opencv/add_step.c", "-o", step])
    assert_same_bytes(replay(model, unseen, "--step", step), app_output(app, unseen))


@pytest.mark.thorough
def test_language_model_goes_on_from_an_unseen_prompt(tmp_path):
    app = [sys.executable, SAMPLES / "tinygrad/run_gpt2.py", "--layers", 2]
    recorded, unseen = tmp_path / "recorded.bin", tmp_path / "unseen.bin"
    np.array([464, 2068, 7586, 21831, 18045], np.int32).tofile(recorded)
    np.array([7454, 2402, 257, 640, 11, 612, 373], np.int32).tofile(unseen)
    model = capture([*app, recorded, tmp_path / "tokens.bin"], tmp_path / "model.thneed").model
    expected = app_output([*app, "--steps", 200], unseen)
    assert_same_bytes(replay(model, unseen, "--close-loop", "--frames", 200), expected)


def test_model_runner_replay_matches_on_the_whole_test_set(tmp_path):
    model = capture([MODEL_RUNNER], tmp_path / "model.thneed").model
    images, outputs = tmp_path / "images.bin", tmp_path / "replayed.bin"
    run([*FASHION_MNIST, "export", images])

    outputs.write_bytes(replay(model, images))
    assert_same_bytes(outputs.read_bytes(), app_output([MODEL_RUNNER], images), frame_size=40)
    correct, _, total, *_ = run([*FASHION_MNIST, "score", outputs]).stdout.split()
    assert int(total) == 10_000
    assert int(correct) >= 8_800


# The tests below show that the samples are what they claim to be, without the engine.


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("name", OPENCV_SIDES)
def test_opencv_app_agrees_with_the_cpu_back_end(tmp_path, name):
    side = OPENCV_SIDES[name]
    frame = write_float_frames(tmp_path / "frame.bin", 3 * side * side, 1, seed=3)
    net = cv2.dnn.readNetFromONNX(str(onnx_net(name)))
    net.setInput(np.fromfile(frame, np.float32).reshape(1, 3, side, side))

    actual = float_rows(app_output(opencv_app(name), frame), 1)
    np.testing.assert_allclose(actual, net.forward(), rtol=1e-4, atol=1e-3)


def test_opencv_app_refuses_to_fall_back_to_the_cpu(tmp_path):
    frame = write_float_frames(tmp_path / "frame.bin", 3 * 64 * 64, 1, seed=3)
    command = [*opencv_app("small-cnn"), frame, tmp_path / "output.bin"]
    result = run(command, {"OPENCV_OPENCL_DEVICE": "disabled"}, check=False)
    assert result.returncode != 0
    assert "fell back to the CPU" in result.stderr


@pytest.mark.thorough
def test_tinygrad_image_variant_uses_images(real_images, tmp_path):
    frame = write_float_frames(tmp_path / "frame.bin", TINYGRAD_INPUT_FLOATS, 1, seed=3)
    kernel_sources = run([*RUN_TINYGRAD, "image", frame, tmp_path / "output.bin"], {"DEBUG": 4}).stdout
    assert "read_imagef" in kernel_sources
    assert "write_imagef" in kernel_sources


@pytest.mark.parametrize("variant", ["recurrent", "recurrent-plain"])
def test_tinygrad_recurrent_variant_remembers(tmp_path, variant):
    frames = write_float_frames(tmp_path / "frames.bin", TINYGRAD_INPUT_FLOATS, 1, seed=3)
    frames.write_bytes(frames.read_bytes() * 6)
    rows = float_rows(app_output([*RUN_TINYGRAD, variant], frames), 6)
    assert len(np.unique(rows, axis=0)) == 6
