"""thneed doctor passes where all is well, and else names what is wrong."""

import re

import pytest
import support
from apps.runner import APPS, lines_with

APP_NAMES = ["buffers", "maps", "images", "state"]


def doctor(folder, *arguments, env=None, status=0):
    command = [support.THNEED, "doctor", "--timeout", support.TIMEOUT, *arguments]
    result = support.run(command, {"TMPDIR": folder, **(env or {})}, check=False, cwd=folder)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


# A sanitizer's runtime would have to come before the shim in LD_PRELOAD.
captures = pytest.mark.skipif(bool(support.SANITIZER), reason="thneed record preloads the shim alone")


@captures
@pytest.mark.parametrize(("layer", "way_in"), [(1, "as a layer of the loader"), (0, "through its exports")])
def test_healthy_machine(layer, way_in, tmp_path):
    shown = doctor(tmp_path, env={"THNEED_LAYER": layer, "SECRET_TOKEN": "hunter2"})
    assert [line.split()[0] for line in lines_with("same bytes", shown)] == APP_NAMES
    assert all(re.search(r"( +\d+\.\d\d){4}$", line) for line in lines_with("same bytes", shown))
    assert f"the shim gets in {way_in}" in shown
    assert re.search(r"^loader +OpenCL ICD Loader 2", shown, re.M)
    assert re.search(r"^driver +Portable Computing Language, .* in /\S*libpocl", shown, re.M)
    assert [path.name for path in tmp_path.iterdir()] == ["thneed-doctor.txt"]
    report = (tmp_path / "thneed-doctor.txt").read_text()
    assert report.startswith(shown[: shown.index("All is well")])
    assert "cl_khr_byte_addressable_store" in report
    assert len(lines_with("verified byte for byte", report)) == len(APP_NAMES)
    assert "hunter2" not in report


def test_machine_without_a_driver(tmp_path):
    shown = doctor(tmp_path, "-o", "mine.txt", env={"OCL_ICD_VENDORS": tmp_path}, status=1)
    assert "there is no OpenCL device" in shown
    assert "Attach mine.txt" in shown
    assert "there is no OpenCL device" in (tmp_path / "mine.txt").read_text()


def test_library_that_does_not_load(tmp_path):
    shown = doctor(tmp_path, env={"THNEED_DRIVER": tmp_path / "libmissing.so"}, status=1)
    assert re.search(r"^library +none: .*libmissing.so.*No such file", shown, re.M)


def test_unknown_device(tmp_path):
    assert 'no device matches "toaster"' in doctor(tmp_path, "--device", "toaster", status=1)


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("crash", "the app, without the shim: it crashes"),
        pytest.param("noise", "the replay: frame 0 differs from the app's", marks=captures),
    ],
)
def test_faulty_driver(fault, finding, tmp_path):
    env = {"OPENCL_LAYERS": APPS / "libsick_layer.so", "SICK_LAYER": fault}
    assert f"buffers: {finding}" in doctor(tmp_path, env=env, status=1)


def test_driver_that_hangs(tmp_path):
    env = {"OPENCL_LAYERS": APPS / "libsick_layer.so", "SICK_LAYER": "hang"}
    assert "it hangs" in doctor(tmp_path, "--timeout", 1, env=env, status=1)


def test_report_that_cannot_be_written_fails_first(tmp_path):
    assert doctor(tmp_path, "-o", "no/such/folder.txt", status=1) == ""
