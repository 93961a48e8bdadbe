"""The sample vision daemon: its results, its preprocessing, and its life under signals."""

import os
import shutil
import signal

import numpy as np
import pytest
import support
from daemon_runner import all_scores, events_of, mirror_model, run_daemon, running_daemon, scores_in
from model_file import ModelFile

MODEL_RUNNER = support.BUILD / "model_runner"
PICTURES = support.ROOT / "samples/model_runner/data/images.bin"
PICTURE = 28 * 28
FIRST_PICTURE = PICTURES.read_bytes()[:PICTURE]
GREY = ("--size", "28x28", "--format", "gray")


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return support.capture([MODEL_RUNNER], tmp_path_factory.mktemp("classifier") / "model.thneed").model


@pytest.fixture
def mirror(classifier, tmp_path):
    return lambda *port: mirror_model(classifier, tmp_path / "mirror.thneed", *port)


def random_pixels(*shape):
    return np.random.default_rng(1).integers(256, size=shape, dtype=np.uint8)


def test_every_frame_gets_the_apps_scores_in_order(classifier, tmp_path):
    frames = support.write_frames(tmp_path / "frames.bin", PICTURE, 200, seed=1)
    support.run([MODEL_RUNNER, frames, tmp_path / "app.bin"])
    scores = all_scores(classifier, frames.read_bytes(), *GREY)
    support.assert_same_bytes(scores.tobytes(), (tmp_path / "app.bin").read_bytes(), 40)


def test_lines_rank_the_scores_and_end_with_their_percentiles(classifier):
    ready, *frames, last = events_of(run_daemon(classifier, PICTURES.read_bytes() * 10, *GREY))
    assert ready["input"] == {"type": "uint8", "width": 28, "height": 28, "channels": 1}
    assert [frame["frame"] for frame in frames] == list(range(last["frames"])) == list(range(160))
    ranked = [np.float32(entry["score"]) for entry in frames[0]["outputs"]["output0"]]
    assert ranked == sorted(all_scores(classifier, FIRST_PICTURE, *GREY)[0], reverse=True)[:5]
    latencies = sorted(frame["latency_ms"] for frame in frames)
    for name, rank in {"p50_ms": 80, "p90_ms": 144, "p99_ms": 159, "max_ms": 160}.items():
        assert abs(last[name] - latencies[rank - 1]) <= 0.01 * latencies[rank - 1] + 0.002


def triangle_filter(source_size, size):
    step = source_size / size
    distances = np.abs(np.arange(source_size) - ((np.arange(size)[:, None] + 0.5) * step - 0.5))
    weights = np.maximum(max(step, 1) - distances, 0)
    return weights / weights.sum(axis=1, keepdims=True)


def resized_planes(frames, width, height):
    rows, columns = triangle_filter(frames.shape[1], height), triangle_filter(frames.shape[2], width)
    return np.einsum("yh,fhwc,xw->fcyx", rows, frames, columns, optimize=True)


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize(("width", "height"), [(45, 31), (5, 3)])
def test_float_input_is_resized_normalized_and_planar(width, height, mirror):
    frames = random_pixels(7, height, width, 3)
    mean, deviation = np.array([[[0.1]], [[0.5]], [[0.7]]]), np.array([[[0.2]], [[0.3]], [[2]]])
    options = ["--size", f"{width}x{height}", "--mean", "0.1,0.5,0.7", "--std", "0.2,0.3,2"]
    actual = all_scores(mirror("float32", 3 * 8 * 8), frames.tobytes(), *options)
    expected = (resized_planes(frames, 8, 8) / 255 - mean) / deviation
    np.testing.assert_allclose(actual, expected.reshape(7, -1), atol=1e-4)


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize(
    ("pixel_format", "channels", "shape", "options", "arrange"),
    [
        ("bgr24", [2, 1, 0], None, "--input-size 6x4x3 --interleaved", lambda rgb: rgb),
        ("rgba", [0, 1, 2, 0], [4, 6, 3], "--bgr", lambda rgb: rgb[..., ::-1]),
        ("bgra", [2, 1, 0, 0], [3, 4, 6], "", lambda rgb: rgb.transpose(2, 0, 1)),
        ("rgb24", [0, 1, 2], [4, 6, 1], "", lambda rgb: rgb @ [0.299, 0.587, 0.114]),
    ],
)
def test_channels_land_where_the_model_wants_them(pixel_format, channels, shape, options, arrange, mirror):
    rgb = random_pixels(4, 6, 3)
    expected = arrange(rgb).ravel()
    words = ["--size", "6x4", "--format", pixel_format, *options.split()]
    actual = all_scores(mirror("float16", expected.size, shape), rgb[..., channels].tobytes(), *words)
    np.testing.assert_allclose(actual[0] * 255, expected, atol=0.1)


@pytest.mark.skipif(bool(support.SANITIZER), reason="oclgrind preloads itself ahead of the sanitizer")
def test_preprocessing_stays_inside_its_buffers_on_oclgrind(mirror):
    model, frame = mirror("uint8", 3 * 2 * 2), random_pixels(5 * 3 + 2 * 3 * 2).tobytes()
    options = ["--size", "5x3", "--format", "nv12"]
    checked = run_daemon(model, frame, *options, "--top", 12, prefix=["oclgrind"])
    assert b"Invalid" not in checked.stderr
    np.testing.assert_allclose(
        scores_in(events_of(checked)[1]), all_scores(model, frame, *options)[0], atol=1
    )


def failure(model, frames, *arguments, status=1):
    result = run_daemon(model, frames, *arguments)
    assert (result.returncode, result.stderr.count(b"\n")) == (status, 1), result.stderr
    return result.stderr.decode()


def test_what_it_cannot_serve_is_named(classifier, mirror, captured, tmp_path):
    assert "No such file" in failure(tmp_path / "nothing", b"", *GREY)
    assert "3 inputs" in failure(captured("several_inputs_and_outputs").model, b"", *GREY)
    assert "expected uint8, float16 or float32" in failure(mirror("int32", 64), b"", *GREY)
    assert "expected --input-size" in failure(mirror("uint8", 50), b"", *GREY)
    assert "expected the 784 of input0" in failure(classifier, b"", *GREY, "--input-size", "28x28x3")
    assert "no --mean" in failure(classifier, b"", *GREY, "--mean", "0.5")
    assert "after 5 bytes of a frame, expected 784" in failure(classifier, bytes(PICTURE + 5), *GREY)


@pytest.mark.parametrize(
    "words",
    ["--size 28", "--size 0x1", "--format jpeg", "--mean 1,2", "--std 0", "--top 0", "--input-size 2x2x2"],
)
def test_wrong_usage_names_the_option(words):
    assert words.split()[0] in failure("model", b"", *GREY, *words.split(), status=2)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signal_ends_it_cleanly_in_mid_frame(number, classifier):
    with running_daemon(classifier, *GREY) as daemon:
        daemon.scores(FIRST_PICTURE + bytes(100))
        assert daemon.signal(signal.SIGUSR1)["frames"] == 1
        assert daemon.signal(number)["event"] == "latency"
        assert daemon.process.wait(support.TIMEOUT) == 0


def test_reload_takes_a_good_model_and_keeps_it_through_bad_ones(classifier, mirror, tmp_path):
    path = shutil.copy(classifier, tmp_path / "served.thneed")
    whole = classifier.read_bytes()
    unbuildable = ModelFile.read(classifier)
    next(command for command in unbuildable.header["commands"] if "kernel" in command)["kernel"] = "absent"
    bad_models = [
        (whole[: len(whole) // 2], ""),
        (whole[:-1] + bytes([whole[-1] ^ 1]), ""),
        (b"", ""),
        (unbuildable.write(tmp_path / "unbuildable").read_bytes(), "absent"),
        (mirror("uint8", 64).read_bytes(), "64 bytes of uint8, expected 784"),
        (mirror("float32", PICTURE // 4).read_bytes(), "float32, expected 784 bytes of uint8"),
    ]
    with running_daemon(path, *GREY) as daemon:
        before = daemon.scores(FIRST_PICTURE).tolist()
        for content, phrase in bad_models:
            path.write_bytes(content)
            reload = daemon.signal(signal.SIGHUP)
            assert not reload["ok"] and phrase in reload["error"]
            assert daemon.scores(FIRST_PICTURE).tolist() == before
        path.unlink()
        assert "No such file" in daemon.signal(signal.SIGHUP)["error"]

        mirror("uint8", PICTURE).rename(path)
        daemon.send(FIRST_PICTURE[:300])
        assert daemon.signal(signal.SIGHUP)["ok"]
        assert daemon.scores(FIRST_PICTURE[300:]).tolist() == list(FIRST_PICTURE)


def test_reloads_lose_no_frame_and_leak_no_descriptor(classifier):
    expected = all_scores(classifier, PICTURES.read_bytes(), *GREY)[:, 0].tolist()
    with running_daemon(classifier, *GREY) as daemon:
        descriptor_counts = set()
        for _ in range(5):
            daemon.send(PICTURES.read_bytes())
            events = [daemon.signal(signal.SIGHUP), *(daemon.next_event() for _ in expected)]
            assert [scores_in(event)[0] for event in events if event["event"] == "frame"] == expected
            assert {"event": "reload", "ok": True} in events
            descriptor_counts.add(len(os.listdir(f"/proc/{daemon.process.pid}/fd")))
        assert len(descriptor_counts) == 1
