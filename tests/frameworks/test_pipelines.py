"""Programs built on Debian's OpenCL libraries, captured on some frames and replayed on others."""

import os
import re
import sys
from pathlib import Path

import pytest
import support
from apps.runner import App, lines_with

PIPELINES = Path(__file__).parent / "pipelines"

# Without these OpenCV ignores a CPU device, and says nothing.
OPENCV = {"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": 1}


def assert_exact(app):
    app.capture()
    app.assert_layout()
    app.assert_replays()


def test_opencv_umat_from_python(tmp_path):
    assert_exact(
        App([sys.executable, PIPELINES / "opencv_umat.py"], [64 * 64 * 3], [32 * 32], tmp_path, OPENCV)
    )


def test_opencv_background_subtraction(tmp_path):
    command = [sys.executable, PIPELINES / "opencv_background.py"]
    assert_exact(App(command, [64 * 64 * 3], [64 * 64], tmp_path, OPENCV))


def test_opencv_get_umat_from_cpp(tmp_path):
    program = tmp_path / "get_umat"
    includes = support.run(["pkg-config", "--cflags", "opencv4"]).stdout.split()
    compiler = [os.environ.get("CXX", "c++"), "-Wall", "-Wextra", *includes]
    support.run(
        [*compiler, PIPELINES / "opencv_get_umat.cpp", "-lopencv_imgproc", "-lopencv_core", "-o", program]
    )
    assert_exact(App([program], [64 * 64 * 3], [64 * 64], tmp_path, OPENCV))


def test_opencv_dnn_resize_layer_is_a_host_step(tmp_path):
    command = [sys.executable, PIPELINES / "opencv_resize_net.py"]
    app = App(command, [3 * 16 * 16], [2 * 32 * 32 * 4], tmp_path, OPENCV)
    assert re.search(r"launch \d+", "\n".join(lines_with("host step", app.capture())))
    assert support.read_header(app.model)["stages"] == 2

    floats = support.write_float_frames(tmp_path / "floats.bin", 3 * 16 * 16, 1, seed=3)
    result = support.run([support.REPLAY, app.model, floats], check=False)
    assert result.returncode > 0
    assert "host step" in result.stderr


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize("net", ["small-cnn", "mobilenet"])
def test_two_single_frames_of_opencv_dnn_settle_the_input(net, tmp_path):
    """Its only frame is also the one in which it tries each kernel out and checks the result."""
    scripts = support.ROOT / "samples" / "opencv"
    support.run([sys.executable, scripts.with_name("nets") / "generate_net.py", net, tmp_path / "net.onnx"])
    command = [sys.executable, scripts / "run_net.py", "--side", 64, tmp_path / "net.onnx"]
    frames = [support.write_float_frames(tmp_path / f"{seed}.bin", 3 * 64 * 64, 1, seed) for seed in range(3)]
    models = [frame.with_suffix(".thneed") for frame in frames]
    for frame, model in zip(frames[:2], models, strict=False):
        assert (
            "guess"
            in support.run([*command, frame, tmp_path / "output.bin"], support.capture_env(model)).stderr
        )
    support.run([support.THNEED, "distill", *(f"{model}.journal" for model in models[:2]), "-o", models[2]])
    support.run([*command, frames[2], tmp_path / "output.bin"])
    support.assert_same_bytes(support.replay(models[2], frames[2]), (tmp_path / "output.bin").read_bytes())


@pytest.mark.thorough
def test_pyopencl_arrays(tmp_path):
    assert_exact(App([sys.executable, PIPELINES / "pyopencl_arrays.py"], [1024], [4 * 1024, 4], tmp_path))


def test_ffmpeg_filters(tmp_path):
    assert_exact(App(["sh", PIPELINES / "ffmpeg_filters.sh"], [64 * 48 * 4], [48 * 64 * 4], tmp_path))
