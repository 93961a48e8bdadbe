"""ThreadSanitizer finds no race, and does find one in each part once its locks are taken away."""

import re

import numpy as np
import pytest
import support
from apps.runner import APPS, BLOCK, App, habit
from machine_code.native import compile_for_cpu
from machine_code.test_contractions import COUNT, convolutions

UNLOCKED = support.BUILD / "unlocked"
# The driver's own locks can happen to order all of a run's accesses.
TRIES = 10


@pytest.fixture(autouse=True)
def reports(tmp_path, monkeypatch):
    """Gives a function that takes what any process has reported so far. What is left fails the test."""
    assert "tsan" in support.SANITIZER, "run these through make test-threads"
    folder = tmp_path / "reports"
    folder.mkdir()
    monkeypatch.setenv("TSAN_OPTIONS", f"log_path={folder}/report halt_on_error=1")

    def take():
        text = "".join(path.read_text() for path in folder.iterdir())
        for path in folder.iterdir():
            path.unlink()
        return text

    yield take
    left = take()
    assert not left, left


def assert_race_is_seen(reports, place, command, env):
    for _ in range(TRIES):
        support.run(command, env, check=False)
        report = reports()
        if "data race" in report and place in report:
            return
    pytest.fail(f"no race was seen in {place}")


def crowd(directory):
    return App([APPS / "crowd"], [BLOCK], [4 * BLOCK], directory)


@pytest.mark.parametrize(
    "name",
    [
        "threads_at_once",
        "threads_in_turn",
        "non_blocking_then_callback",
        "callbacks_before_completion",
        "host_pointer_freed_by_callback",
        "a_bit_of_everything",
    ],
)
def test_captured_app(name, tmp_path):
    app = habit(name, tmp_path)
    app.capture()
    app.assert_replays()


# Threads that never meet have no common frame, so there need be no model.
@pytest.mark.parametrize("limit", ["16G", "100K"], ids=["to_the_end", "stopped_in_the_midst"])
def test_captured_crowd(limit, tmp_path):
    app = crowd(tmp_path)
    stderr = app.record(app.random_frames(40), {"THNEED_JOURNAL_LIMIT": limit, "THNEED_FRAMES": 1000})
    assert not re.search("stopped early|makes no sense|cannot be recorded", stderr)
    assert ("size limit" in stderr) == (limit != "16G")


def test_race_in_the_shim_is_seen(reports, tmp_path):
    app = crowd(tmp_path)
    env = support.capture_env(app.model, {"LD_PRELOAD": f"{support.SANITIZER} {UNLOCKED / 'libcapture.so'}"})
    assert_race_is_seen(
        reports, "src/capture/", [*app.command, app.save(app.random_frames(40)), "/dev/null"], env
    )


def every_way(app):
    frames = app.unseen_frames()
    app.run(frames)
    return [APPS / "every_way", app.model, app.save(frames), app.directory / "output.bin"]


@pytest.mark.parametrize(
    "name", ["equal_weights", "image_ping_pong", "ring_and_ping_pong", "changing_scalar"]
)
def test_parallel_sessions(name, captured):
    result = support.run(every_way(captured(name)))
    assert "OK ] in_parallel_threads" in result.stdout and "OK ] loaded_in_parallel_threads" in result.stdout


def test_race_in_the_library_is_seen(reports, captured):
    env = {"LD_PRELOAD": f"{support.SANITIZER} {UNLOCKED / 'libthneed.so.0'}"}
    assert_race_is_seen(reports, "src/replay/", every_way(captured("equal_weights")), env)


def minmax(app, directory):
    records = directory / "records.npy"
    np.save(records, np.frombuffer(support.random_bytes(120 * BLOCK, 3), np.uint32).reshape(120, -1))
    return ["minmax", app.model, records, "--json"]


@pytest.mark.parametrize(("name", "options"), [("equal_weights", []), ("ping_pong", ["--reset"])])
def test_minmax_jobs(name, options, captured, tmp_path):
    command = [support.THNEED, *minmax(captured(name), tmp_path), *options]
    assert support.run([*command, "--jobs", 4]).stdout == support.run([*command, "--jobs", 1]).stdout


def test_race_in_minmax_is_seen(reports, captured, tmp_path):
    command = [UNLOCKED / "thneed", *minmax(captured("equal_weights"), tmp_path), "--jobs", 4]
    assert_race_is_seen(reports, "src/tools/calibrate/", command, {})


def test_threads_of_machine_code(tmp_path):
    model = convolutions().save(tmp_path / "model.thneed")
    frames = support.write_float_frames(tmp_path / "frames.bin", COUNT, 50, seed=1)
    native, _ = compile_for_cpu(model, "--strip")
    assert support.replay(native, frames, "--threads", 5) == support.replay(model, frames)
