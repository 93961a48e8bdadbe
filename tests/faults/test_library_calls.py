"""Each allocation, I/O call and OpenCL call of the library fails in turn: see every_fault.c."""

import os

import pytest
import support
from model_file import ModelFile
from openpilot.files import DATA

EVERY_FAULT = support.BUILD / "faulty/every_fault"
QUICK = ["slice_fed_back", "lookup_table"]
FURTHER = [
    "ring_and_ping_pong",
    "image_ping_pong",
    "samplers",
    "overlapping_sub_buffers",
    "large_scratch",
    "rect_copies",
]
HABITS = QUICK + FURTHER * bool(os.environ.get("THNEED_TEST_EVERY_FAULT"))


def fail_every_call(*files):
    result = support.run([EVERY_FAULT, *files], check=False)
    assert result.returncode == 0 and "PASSED  ] 4 test" in result.stderr, result.stdout + result.stderr
    print(*(line for line in result.stdout.splitlines() if "made to fail" in line), sep="\n")


def frames_of(app):
    frames = app.unseen_frames()
    app.run(frames)
    return app.save(frames), app.directory / "output.bin"


@pytest.mark.parametrize("name", HABITS)
def test_captured_model(name, captured):
    fail_every_call(captured(name).model, *frames_of(captured(name)))


def test_behind_a_gate(captured, tmp_path):
    app = captured("blocking")
    file = ModelFile.read(app.model)
    file.header["targets"][0]["submission"] = "gated"
    fail_every_call(file.write(tmp_path / "model.thneed"), *frames_of(app))


@pytest.mark.skipif(
    len(HABITS) == len(QUICK), reason="it builds from source each time; set THNEED_TEST_EVERY_FAULT"
)
def test_openpilots_file_with_emulated_images(tmp_path):
    model, frames = DATA / "tinygrad.thneed", tmp_path / "input.bin"
    frames.write_bytes((DATA / "input.bin").read_bytes() * 4)
    support.run([support.REPLAY, model, frames, "-o", tmp_path / "output.bin"])
    fail_every_call(model, frames, tmp_path / "output.bin")
