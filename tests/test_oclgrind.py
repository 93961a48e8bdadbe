"""Models move between Debian's two drivers, and the project's kernels pass Oclgrind's checks."""

import os

import numpy as np
import pytest
import support
from drivers.moves import OCLGRIND, POCL, assert_moves_to, assert_refused_on, only
from optimize.models import Model
from toolbox.chains import chain

HABITS = [
    "blocking",
    "accumulator",
    "sub_buffers",
    "image_2d",
    "struct_argument",
    "local_and_constant_memory",
    "included_headers",
    "one_name_in_several_programs",
]


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("name", HABITS)
def test_pocl_model_is_rebuilt_on_oclgrind(name, captured):
    assert_moves_to(OCLGRIND, captured(name))


@pytest.mark.parametrize("name", ["blocking", "ping_pong"])
def test_oclgrind_model_is_rebuilt_on_pocl(name, captured):
    assert_moves_to(POCL, captured(name, OCLGRIND))


def test_model_without_source_is_refused_by_name(captured):
    # The direct run before the capture fills the app's cache, so the capture sees only a binary.
    app = captured("binary_only")
    assert_refused_on(OCLGRIND, app, app.model)


def complaints(command, tmp_path, *checks):
    """Through a pipe, since each child process of the toolbox opens Oclgrind's log anew."""
    log = tmp_path / "oclgrind.log"
    os.mkfifo(log)
    with open(os.open(log, os.O_RDWR | os.O_NONBLOCK), "rb") as pipe:
        settings = {f"OCLGRIND_{check}": 1 for check in ("CHECK_API", *checks)}
        support.run(command, only(OCLGRIND) | settings | {"OCLGRIND_LOG": log, "OCLGRIND_MAX_ERRORS": 5})
        return (pipe.read() or b"").decode()


def test_oclgrind_notices_a_stray_write(tmp_path):
    model = Model("kernel void stray(global int *y) { y[get_global_id(0) + 1] = 1; }")
    model.launch("stray", 4, y := model.scratch(np.int32, 4))
    model.output(y)
    command = [support.REPLAY, model.save(tmp_path / "model.thneed", recorded=0), "--frames", 1]
    assert "Invalid write" in complaints(command, tmp_path)


def test_sample_apps_kernels_are_clean(tmp_path):
    command = [
        support.BUILD / "model_runner",
        support.write_frames(tmp_path / "in.bin", 784, 1, 1),
        tmp_path / "out.bin",
    ]
    assert complaints(command, tmp_path, "DATA_RACES") == ""
    assert (tmp_path / "out.bin").stat().st_size == 40


def test_tracers_are_clean(tmp_path):
    """They race on purpose: see kernels/tracer.cl."""
    command = [
        support.THNEED,
        "extract",
        chain().save(tmp_path / "model.thneed"),
        "--tensor",
        1,
        "-o",
        tmp_path,
    ]
    assert complaints(command, tmp_path) == ""


def test_exported_transfers_are_clean(tmp_path):
    model = chain()
    buffer, image = model.scratch(np.float32, 64), model.scratch(np.float32, 64, image=(4, 4))
    model.fill(buffer, 1.5)
    model.copy(buffer, model.input(np.float32, 9), count=9, target_start=3)
    model.copy(image, buffer)
    model.copy(result := model.scratch(np.float32, 64), image)
    model.output(result)
    path = tmp_path / "exported.thneed"
    support.run(
        [support.THNEED, "convert", model.save(tmp_path / "model.thneed"), "--to", "openpilot", "-o", path]
    )
    command = [support.REPLAY, path, support.write_float_frames(tmp_path / "in.bin", 64 + 9, 1, 1)]
    assert complaints(command, tmp_path, "DATA_RACES") == ""
