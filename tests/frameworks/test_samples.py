"""Every sample's replay gives the app's bytes, on frames that the capture never saw, also once optimized."""

import sys

import cv2
import numpy as np
import pytest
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
OPTIMIZED = {"small-cnn", "mobilenet", "resnet18", "jit", "image", "recurrent"}


def onnx_net(name):
    """Makes the net unless the build folder has one that is newer than the scripts."""
    path = BUILD / "samples" / f"{name}.onnx"
    scripts = SAMPLES / "opencv"
    if not path.exists() or any(
        script.stat().st_mtime > path.stat().st_mtime for script in scripts.glob("*.py")
    ):
        if name == "pretrained-resnet18":
            run([sys.executable, scripts / "convert_resnet18.py", path])
        else:
            run([sys.executable, scripts / "generate_net.py", name, path])
    return path


def opencv_app(name):
    return [*RUN_OPENCV, "--side", OPENCV_SIDES[name], onnx_net(name)]


def app_output(app, frames):
    output = frames.with_suffix(".output")
    run([*app, frames, output])
    return output.read_bytes()


def float_rows(output, frame_count):
    return np.frombuffer(output, np.float32).reshape(frame_count, -1)


def assert_replay_matches(app, folder, input_floats, captured_count, unseen_count, also_optimized):
    captured = write_float_frames(folder / "captured.bin", input_floats, captured_count, seed=1)
    unseen = write_float_frames(folder / "unseen.bin", input_floats, unseen_count, seed=2)
    model = capture([*app, captured, folder / "captured.output"], folder / "model.thneed").model

    expected = app_output(app, unseen)
    rows = float_rows(expected, unseen_count)
    assert np.isfinite(rows).all()
    assert len(np.unique(rows, axis=0)) == unseen_count, "the output does not depend on the input"
    assert_same_bytes(replay(model, unseen), expected, rows[0].nbytes)
    if also_optimized:
        result = optimize(model)
        assert_same_bytes(replay(result.path, unseen), expected, rows[0].nbytes)
        assert result.changes("widen") + result.changes("bake") > 0


@pytest.mark.parametrize("name", OPENCV_SIDES)
def test_opencv_replay_matches(tmp_path, name):
    input_floats = 3 * OPENCV_SIDES[name] ** 2
    assert_replay_matches(
        opencv_app(name),
        tmp_path,
        input_floats,
        captured_count=5,
        unseen_count=4,
        also_optimized=name in OPTIMIZED,
    )


@pytest.mark.parametrize("variant", TINYGRAD_VARIANTS)
def test_tinygrad_replay_matches(tmp_path, variant):
    # More frames than were captured, so that state has to carry on past the recording's end.
    app = [*RUN_TINYGRAD, variant]
    assert_replay_matches(
        app,
        tmp_path,
        TINYGRAD_INPUT_FLOATS,
        captured_count=8,
        unseen_count=21,
        also_optimized=variant in OPTIMIZED,
    )


@pytest.mark.parametrize("name", ["small-cnn", "jit", "image", "recurrent"])
def test_export_for_openpilot_matches(tmp_path, name):
    app, input_floats = [*RUN_TINYGRAD, name], TINYGRAD_INPUT_FLOATS
    if name in OPENCV_SIDES:
        app, input_floats = opencv_app(name), 3 * OPENCV_SIDES[name] ** 2
    captured = write_float_frames(tmp_path / "captured.bin", input_floats, 8, seed=1)
    unseen = write_float_frames(tmp_path / "unseen.bin", input_floats, 12, seed=2)
    model = capture([*app, captured, tmp_path / "captured.output"], tmp_path / "model.thneed").model
    expected = app_output(app, unseen)
    for options in FORMS.values():
        assert_exports(model, unseen, expected, *options)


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


def test_tinygrad_image_variant_uses_images(tmp_path):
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
