"""The sample vision daemon, fed by ffmpeg."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import support
from daemon_runner import DAEMON, all_scores, events_of, mirror_model

OPENCV = support.ROOT / "samples/opencv"
FRAMES = 6


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    model = tmp_path_factory.mktemp("classifier") / "model.thneed"
    return support.capture([support.BUILD / "model_runner"], model).model


def ffmpeg(size, pixel_format):
    """Moving colours that are smooth, so that it hardly matters where chroma is sampled."""
    colours = "r=128+100*sin(X/19+N):g=128+100*sin(Y/17-N):b=128+100*cos((X+Y)/29)"
    source = f"nullsrc=size={size},format=gbrp,geq={colours}"
    output = ["-frames:v", str(FRAMES), "-f", "rawvideo", "-pix_fmt", pixel_format, "-"]
    return ["ffmpeg", "-nostdin", "-loglevel", "error", "-f", "lavfi", "-i", source, *output]


def video(size, pixel_format):
    return subprocess.run(ffmpeg(size, pixel_format), capture_output=True, check=True).stdout


def test_ffmpeg_feeds_it_through_a_pipe(classifier):
    command = [DAEMON, classifier, "--size", "640x480", "--format", "nv12"]
    with subprocess.Popen(ffmpeg("640x480", "nv12"), stdout=subprocess.PIPE) as source:
        *_, last = events_of(support.run(command, stdin=source.stdout))
    assert (source.returncode, last["frames"]) == (0, FRAMES)


@pytest.mark.parametrize(
    ("pixel_format", "size"),
    [(name, "160x120") for name in ("bgr24", "rgba", "bgra", "yuv420p", "nv12", "yuyv422")]
    + [(name, "161x121") for name in ("yuv420p", "nv12", "yuyv422")],
)
def test_every_format_of_ffmpegs_gives_the_same_picture(pixel_format, size, classifier, tmp_path):
    model = mirror_model(classifier, tmp_path / "mirror.thneed", "uint8", 3 * 16 * 16)
    expected = all_scores(model, video(size, "rgb24"), "--size", size)
    actual = all_scores(model, video(size, pixel_format), "--size", size, "--format", pixel_format)
    assert expected.shape == (FRAMES, 3 * 16 * 16) and expected.std() > 30
    np.testing.assert_allclose(actual, expected, atol=6)


def test_opencv_net_gets_what_opencv_would_prepare(tmp_path):
    net = tmp_path / "net.onnx"
    support.run([sys.executable, OPENCV.with_name("nets") / "generate_net.py", "small-cnn", net])
    app = [sys.executable, OPENCV / "run_net.py", net]
    frames = video("64x64", "bgr24")
    pictures = list(np.frombuffer(frames, np.uint8).reshape(FRAMES, 64, 64, 3))
    cv2.dnn.blobFromImages(pictures, 4 / 255, mean=(102, 51, 153), swapRB=True).tofile(tmp_path / "in.bin")
    model = support.capture([*app, tmp_path / "in.bin", tmp_path / "out.bin"], tmp_path / "net.thneed").model

    options = ["--size", "64x64", "--format", "bgr24", "--mean", "0.4,0.2,0.6", "--std", "0.25"]
    expected = np.fromfile(tmp_path / "out.bin", np.float32).reshape(FRAMES, -1)
    np.testing.assert_allclose(all_scores(model, frames, *options), expected, rtol=1e-4, atol=1e-4)
