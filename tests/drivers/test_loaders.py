"""Capture and replay under Khronos's loader, under none, and on Mesa's rusticl."""

import shutil

import pytest
import support
from apps.runner import APPS, NOT_PRELOADED, habit, lines_with, process
from drivers import moves
from drivers.moves import assert_moves_to, installed, only
from test_habits import EXACT
from toolbox.test_doctor import APP_NAMES, doctor

KHRONOS = installed("khronos").parents[2]
# Oclgrind's library has the whole API under its own name, as a phone's driver has.
VENDORS_LIBRARY = "/usr/lib/oclgrind/liboclgrind-rt.so"
# Older versions take the first variable, and newer ones the second.
RUSTICL = only(installed("rusticl")) | {"LP_CL": 1, "RUSTICL_ENABLE": "llvmpipe"}


@pytest.fixture
def use(monkeypatch):
    def set_all(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return set_all


@pytest.fixture
def no_loader(use, tmp_path):
    """The library of that name finds no driver, so only the vendor's file leads to one."""
    (tmp_path / "vendors").mkdir()
    use({"OCL_ICD_VENDORS": tmp_path / "vendors"})
    return shutil.copy(VENDORS_LIBRARY, tmp_path / "libGLES_vendor.so")


def assert_habit_replays(name, folder):
    app = habit(name, folder)
    app.capture()
    app.assert_layout()
    app.assert_replays()


def assert_all_is_well(shown, *phrases):
    assert len(lines_with("same bytes", shown)) == len(APP_NAMES)
    for phrase in phrases:
        assert phrase in shown


@pytest.mark.sampled(one_in=25)
@pytest.mark.parametrize("name", EXACT)
def test_habit_under_khronos(name, use, tmp_path):
    use({"LD_LIBRARY_PATH": KHRONOS})
    assert_habit_replays(name, tmp_path)


@pytest.mark.parametrize("layer", [0, 1])
@pytest.mark.parametrize("program", ["process", "process_dlopen", "process_with_stubs"])
def test_way_in_under_khronos(program, layer, use, tmp_path):
    use({"LD_LIBRARY_PATH": KHRONOS, "THNEED_LAYER": layer, "APP_OPENCL_LIBRARY": "libOpenCL.so.1"})
    app = process("none", tmp_path, program=program)
    app.capture()
    app.assert_replays()


def test_doctor_under_khronos(tmp_path):
    shown = doctor(tmp_path, env={"LD_LIBRARY_PATH": KHRONOS})
    assert_all_is_well(shown, "Khronos OpenCL ICD Loader", "as a layer")


def test_app_that_opens_a_vendors_library_is_captured_without_settings(no_loader, use, tmp_path):
    app = process("none", tmp_path, {"APP_OPENCL_LIBRARY": no_loader}, "process_dlopen")
    app.capture()
    use({"THNEED_DRIVER": no_loader})
    app.assert_replays()


def test_drop_in_before_a_vendors_library(no_loader, use, tmp_path):
    app = process("none", tmp_path, {"APP_OPENCL_LIBRARY": "libOpenCL.so"}, "process_dlopen")
    use({"THNEED_DRIVER": no_loader})
    drop_in = support.capture_env(app.model, NOT_PRELOADED | {"LD_LIBRARY_PATH": support.BUILD / "dropin"})
    expected = app.run(app.random_frames(), drop_in).output
    support.assert_same_bytes(app.replay(app.random_frames()), expected)


def test_doctor_names_a_vendors_library(no_loader):
    shown = support.run([support.THNEED, "doctor", "--library"], {"THNEED_DRIVER": no_loader}).stdout
    assert "none that names itself" in shown
    assert lines_with("Oclgrind", shown)[0].endswith("libGLES_vendor.so")


@pytest.mark.parametrize("name", ["ping_pong", "image_2d", "sub_buffers", "map_and_unmap"])
def test_habit_on_rusticl(name, use, tmp_path):
    use(RUSTICL)
    assert_habit_replays(name, tmp_path)


@pytest.mark.thorough
# That one races there, since it counts on clFinish after a flush.
@pytest.mark.parametrize("name", [name for name in EXACT if name != "write_from_a_map_in_flight"])
def test_no_wrong_model_on_rusticl(name, use, tmp_path):
    """Mesa 22 gets some apps wrong by itself, and tells late of transfers, which can cost a capture."""
    app, plain = habit(name, tmp_path), habit(name, tmp_path, only(moves.POCL))
    use(RUSTICL)
    frames = app.unseen_frames()
    expected = plain.run(frames).output
    command = [*app.command, app.save(frames), tmp_path / "direct.bin"]
    if (
        support.run(command, check=False, cwd=app.workplace).returncode
        or command[-1].read_bytes() != expected
    ):
        pytest.skip("the app alone does not give PoCL's bytes")
    stderr = app.run(app.random_frames(), support.capture_env(app.model)).stderr
    if support.NO_MODEL in stderr:
        pytest.xfail("refused")
    support.assert_same_bytes(app.replay(frames), expected)


def test_enqueued_frames_are_waited_for_on_rusticl(captured):
    """Its clFinish returns at once after a flush."""
    app = captured("accumulator", moves.POCL)
    frames, output = app.unseen_frames(), app.directory / "enqueued.bin"
    support.run([APPS / "enqueue_frames", app.model, app.save(frames), output], RUSTICL)
    support.assert_same_bytes(output.read_bytes(), app.run(frames).output)


def test_doctor_on_rusticl(tmp_path):
    assert_all_is_well(doctor(tmp_path, env=RUSTICL), "libRusticlOpenCL", "llvmpipe")


@pytest.mark.parametrize("name", ["accumulator", "image_2d"])
def test_model_moves_to_and_from_rusticl(name, use, captured, tmp_path):
    use({name: value for name, value in RUSTICL.items() if name != "OCL_ICD_VENDORS"})
    assert_moves_to(installed("rusticl"), captured(name, moves.POCL))
    assert_moves_to(moves.POCL, captured(name, installed("rusticl")))
