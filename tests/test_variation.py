"""Entry points and computed numbers, in the library and in the reader."""

import pytest
import support
from apps.runner import APPS
from varied_model import varied_model

# A path into the header, its new value, and a part of the message.
FAULTS = [
    (("entries", 1), "step", "two entry points are named step"),
    (("entries", 1), "a,b", "has a comma"),
    (("repeats",), 4, "repeats 4 of 3 frames"),
    (("schedule", 1), [2], "unknown entry point"),
    (("commands", -1, "entry"), 2, "entry"),
    (("commands", -1, "varying", 0, "field"), "global", "no such size or offset"),
    (("commands", -1, "varying", 0, "axis"), 3, "no such size or offset"),
    (("commands", -1, "varying", 0, "input"), 6, "input 6"),
    (("inputs", 2, "formula", "counts"), [2], "counts an unknown entry point"),
    (("inputs", 5, "formula", "port"), 5, "no earlier input"),
    (("inputs", 5, "formula", "offset"), 8, "does not suit input0"),
    (("inputs", 5, "formula", "width"), 9, "does not suit input0"),
    (("inputs", 5, "optional"), False, "input5"),
]


def test_library(tmp_path):
    result = support.run([APPS / "choices", varied_model().file.write(tmp_path / "model.thneed")])
    assert "PASSED  ] 4 test" in result.stderr


@pytest.mark.parametrize(("path", "value", "message"), FAULTS)
def test_fault_is_named(path, value, message, tmp_path):
    model = varied_model()
    place = model.header
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    result = support.run([support.THNEED, "info", model.file.write(tmp_path / "m.thneed")], check=False)
    assert result.returncode == 1
    assert message in result.stderr.split("m.thneed")[-1]
