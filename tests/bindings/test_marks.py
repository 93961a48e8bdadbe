"""An app names its frames and ports, from Python and from C."""

import sys
from pathlib import Path

import numpy as np
import pytest
import support
from apps.runner import APPS, BLOCK
from bindings.package import FOLDER, thneed

PICTURE = np.arange(24, dtype=np.int32).reshape(4, 6)


def capture(habit, folder):
    command = [sys.executable, Path(__file__).with_name("marking_app.py"), habit]
    return support.capture(command, folder / "model.thneed", {"PYTHONPATH": FOLDER})


def test_marks_give_names_types_and_shapes(tmp_path):
    session = thneed.Session(capture("one net", tmp_path).model)
    assert {port.name: port.shape for port in session.inputs} == {
        "picture": (4, 6),
        "offset": (1,),
        "gain": (1,),
    }
    result = session.run({"picture": PICTURE, "offset": 7, "gain": 3})
    np.testing.assert_array_equal(result["shifted_once"], PICTURE.reshape(2, 12) * 3 - 7, strict=True)
    assert result["output0"] is result["shifted_once"]


def test_names_of_frames_become_entry_points(tmp_path):
    model = capture("two nets", tmp_path).model
    assert thneed.Session(model).entries == ("once", "again")
    assert support.read_header(model)["entry_aliases"] == ["entry0", "entry1"]


def test_mark_with_other_bytes_names_nothing(tmp_path):
    model, messages = capture("wrong bytes", tmp_path)
    assert "the mark picture names no port" in messages
    assert [port.name for port in thneed.Session(model).inputs] == ["input0", "offset", "gain"]


def test_marks_do_nothing_without_a_capture(tmp_path):
    command = [sys.executable, Path(__file__).with_name("marking_app.py"), "one net"]
    result = support.run(command, {"PYTHONPATH": FOLDER}, cwd=tmp_path)
    assert (len(result.stdout.split()), list(tmp_path.iterdir())) == (12, [])
    assert "thneed" not in support.run(["ldd", APPS / "habits"]).stdout


def test_marks_from_c(captured):
    app = captured("marked_frames")
    session = thneed.Session(app.model)
    assert [(port.name, port.dtype, port.shape) for port in session.inputs] == [
        ("picture", np.uint8, (32, 32))
    ]
    assert [(port.name, port.nbytes) for port in session.outputs] == [("features", BLOCK)]
    app.assert_replays()


@pytest.mark.parametrize("standard", [["cc", "-std=c99"], ["c++", "-x", "c++"]], ids=["c", "c++"])
def test_header_needs_nothing_else(standard, tmp_path):
    (tmp_path / "app.c").write_text("#include <thneed_marks.h>\nint main(void) { thneed_end_frame(); }\n")
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", support.ROOT / "include"]
    support.run([*standard, *flags, tmp_path / "app.c", "-o", tmp_path / "app"])
    assert support.run([tmp_path / "app"]).stderr == ""
