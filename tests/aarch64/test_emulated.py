"""Capture and replay on PoCL for arm64 under qemu-user, and models moved between that and this machine."""

import dataclasses

import pytest
import support
from apps.runner import habit, lines_with
from drivers.moves import REBUILT
from test_habits import EXACT

EMULATED = support.BUILD / "aarch64/emulated"
QUICK = ["ping_pong", "image_2d"]
HABITS = [
    pytest.param(name, marks=[] if name in QUICK else pytest.mark.thorough) for name in {*QUICK, *EXACT[::6]}
]


def replay(program, app, frames):
    output = app.directory / "replayed.bin"
    inputs = [app.save(frames)] if app.inputs else ["--frames", len(frames)]
    log = support.run([program, app.model, *inputs, "-o", output]).stderr
    return output.read_bytes(), log


@pytest.mark.parametrize("name", sorted(HABITS, key=lambda case: case.values))
def test_model_from_aarch64_replays_there_and_here(name, tmp_path):
    app = dataclasses.replace(habit(name, tmp_path), command=[EMULATED / "tests/habits", name])
    app.capture(env={"LD_PRELOAD": EMULATED / "libcapture.so"})
    app.assert_layout()
    header, frames = support.read_header(app.model), app.unseen_frames()
    assert "aarch64" in header["targets"][0]["version"]
    expected = app.run(frames).output
    there, log = replay(EMULATED / "replay", app, frames)
    support.assert_same_bytes(there, expected)
    assert REBUILT not in log
    if all(program.get("units") for program in header["programs"]):
        support.assert_same_bytes(replay(support.REPLAY, app, frames)[0], expected)


@pytest.mark.parametrize("name", QUICK)
def test_model_from_here_replays_on_aarch64_and_takes_its_binaries(name, tmp_path):
    app = habit(name, tmp_path)
    app.capture()
    frames = app.unseen_frames()
    for is_compiled in (False, True):
        if is_compiled:
            support.run([EMULATED / "thneed", "compile", app.model, "-o", app.model])
        output, log = replay(EMULATED / "replay", app, frames)
        support.assert_same_bytes(output, app.run(frames).output)
        assert (REBUILT in log) != is_compiled


@pytest.mark.thorough
def test_doctor(tmp_path):
    shown = support.run([EMULATED / "thneed", "doctor", "--timeout", support.TIMEOUT], cwd=tmp_path).stdout
    assert "on aarch64" in shown
    assert len(lines_with("same bytes", shown)) == 4


@pytest.mark.thorough
def test_trained_classifier(tmp_path):
    images, output = support.ROOT / "samples/model_runner/data/images.bin", tmp_path / "replayed.bin"
    shim = {"LD_PRELOAD": EMULATED / "libcapture.so"}
    model = support.capture(
        [EMULATED / "model_runner", images, tmp_path / "app.bin"], tmp_path / "m.thneed", shim
    ).model
    support.run([EMULATED / "replay", model, images, "-o", output])
    support.assert_same_bytes(output.read_bytes(), (tmp_path / "app.bin").read_bytes())
