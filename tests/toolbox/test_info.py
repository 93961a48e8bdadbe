import json
import subprocess
import unicodedata

import numpy as np
import pytest
import support
from model_file import pack
from openpilot.files import DATA, ERAS, OpenpilotFile
from optimize.models import Model
from toolbox.chains import as_json, thneed
from toolbox.looking import SOURCE, assert_fails, assert_help_names, chain, drivers, rows


@pytest.fixture(autouse=True)
def no_device(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(drivers(tmp_path)["OCL_ICD_VENDORS"]))


def rich_model():
    """Two stages, two phases, a loop through the host, rotating state, and binaries for two drivers."""
    model = Model(SOURCE, "-DFIRST")
    x = model.upload(model.scratch(np.float32, 6), shape=[2, 3])
    zeros = model.file.add_blob(bytes(8))
    loop = model.upload(model.scratch(np.uint8, 8), initial=zeros, feedback={"output": 1, "offset": 4})
    old, new = (model.state(np.ones(6, np.float32)) for _ in range(2))
    model.rotate(old, new)
    weights = model.weights(np.ones(100, np.float32))
    model.launch("first", [3, 2], new, old, x, loop, weights, local=[3, 1], offset=[0, 5])
    model.output(new, optional=True)
    model.stage = 1
    model.upload(x, optional=True, initial=model.file.add_blob(bytes(24)))
    model.program("kernel void other() {}")
    for model.phase in (0, 1):
        model.launch("turning", 6, x, model.phase)
    model.phase = None
    model.copy(old, x)
    model.launch("last", 6, x)
    model.output(x)
    binary = model.file.add_blob(b"binary")
    model.header["programs"][0]["binaries"] = [{"target": target, "blob": binary} for target in (0, 1)]
    model.header["programs"][1]["binaries"] = [{"target": 1, "blob": binary}]
    model.header["targets"] = [
        {"platform": "Moon", "device": "Crater 9", "driver": "1.0"},
        {"platform": "Mars", "device": "Dune", "driver": "2.0", "submission": "gated"},
    ]
    model.header |= {"app": "rover", "warnings": ["it is dusty"]}
    return model


@pytest.fixture
def rich(tmp_path):
    return rich_model().file.write(tmp_path / "rich.thneed")


def pick(entries, *keys):
    return [tuple(entry[key] for key in keys) for entry in entries]


def test_json_tells_of_ports_and_state(rich):
    info = as_json("info", rich)
    assert pick(info["inputs"], "name", "type", "shape", "size", "stage", "optional", "fed_back") == [
        ("input0", "float32", [2, 3], 24, 0, False, None),
        ("input1", "uint8", None, 8, 0, False, {"output": "output1", "offset": 4}),
        ("input2", "float32", None, 24, 1, True, None),
    ]
    assert pick(info["outputs"], "name", "stage", "optional") == [("output0", 0, True), ("output1", 1, False)]
    assert pick(info["state"], "object", "size", "rotation") == [(2, 24, 0), (3, 24, 0)]
    assert info["rotations"] == [[2, 3]]
    assert info["memory"] == {"weights": 400, "state": 48, "scratch": 32, "objects": 5}
    assert (info["app"], info["warnings"], info["file_size"]) == (
        "rover",
        ["it is dusty"],
        rich.stat().st_size,
    )


def test_json_tells_of_launches_programs_and_targets(rich):
    info = as_json("info", rich)
    assert (info["launch_count"], info["stages"], info["phases"]) == (3, 2, 2)
    assert info["host_steps"] == ["host step between launch 0 (first) and launch 1 (turning)"]
    assert pick(info["launches"], "launch", "kernel", "program", "global", "local", "stage", "phase") == [
        (0, "first", 0, [3, 2], [3, 1], 0, None),
        (1, "turning", 1, [6], None, 1, 0),
        (1, "turning", 1, [6], None, 1, 1),
        (2, "last", 1, [6], None, 1, None),
    ]
    assert pick(info["launches"][:1], "offset", "objects") == [([0, 5], [3, 2, 0, 1, 4])]
    assert pick(info["transfers"], "command", "name", "size")[-2:] == [
        (7, "copy", 24),
        (9, "read output1", 24),
    ]
    assert pick(info["kernels"], "kernel", "launches") == [("first", 1), ("turning", 1), ("last", 1)]
    assert pick(info["programs"], "form", "options", "launches", "targets") == [
        ("source", "-DFIRST", 1, [0, 1]),
        ("source", "", 2, [1]),
    ]
    assert pick(info["targets"], "name", "submission", "binaries") == [
        ("Crater 9", "plain", 1),
        ("Dune", "gated", 2),
    ]


def test_tables_tell_the_same(rich):
    table = rows(thneed("info", rich).stdout)
    for row in (
        ["app", "rover"],
        ["device", "Crater 9 (Moon, driver 1.0)"],
        ["frame", "3 launches, 3 writes, 2 reads, 1 copy, in 2 stages; frames go through 2 phases"],
        ["stage 1", "follows a host step between launch 0 (first) and launch 1 (turning)"],
        ["warning", "it is dusty"],
        ["input", "input0", "float32", "2x3", "24", "0"],
        ["input", "input1", "uint8", "-", "8", "0", "fed back from output1 at byte 4"],
        ["input", "input2", "float32", "-", "24", "1", "optional"],
        ["2", "buffer", "24", "24", "rotates among objects 2 3"],
        ["0", "Crater 9", "Moon", "1.0", "1 of 2", "plain"],
        ["0", "source", str(len(SOURCE)), "1", "0 1", "-DFIRST"],
    ):
        assert row in table
    assert table[-3:] == [
        ["0", "0", "3x2", "3x1", "first"],
        ["1", "1", "6", "auto", "turning"],
        ["2", "1", "6", "auto", "last"],
    ]


def test_all_lists_every_command(rich):
    table = rows(thneed("info", rich, "--all").stdout)
    assert table[-5:-1] == [
        ["1", "1", "6", "auto", "1", "0", "0=0", "turning"],
        ["1", "1", "6", "auto", "1", "1", "0=0", "turning"],
        ["-", "-", "24 bytes", "-", "1", "all", "2 0", "copy"],
        ["2", "1", "6", "auto", "1", "all", "0=0", "last"],
    ]


def test_all_numbers_the_arguments_as_tensors_are_named(tmp_path):
    model = Model(SOURCE)
    x, y = model.input(np.float32, 8), model.scratch(np.float32, 8)
    model.launch("mixed", 8, 5, y, 6, x)
    table = rows(thneed("info", model.file.write(tmp_path / "model.thneed"), "--all").stdout)
    assert table[-1][-2:] == ["1=1 3=0", "mixed"]


def test_like_launches_share_a_row_even_at_100_000(tmp_path):
    model = Model(SOURCE)
    x = model.input(np.float32, 64)
    for kernel, size, count in (("a", 64, 60_000), ("a", 32, 1), ("b", 32, 39_999)):
        model.launch(kernel, size, x)
        model.header["commands"] += model.header["commands"][-1:] * (count - 1)
    path = model.file.write(tmp_path / "model.thneed")
    table = rows(thneed("info", path).stdout)
    assert [(row[0], row[-1]) for row in table[-3:]] == [
        ("0-59999", "a"),
        ("60000", "a"),
        ("60001-99999", "b"),
    ]
    assert ["60001", "a"] in table and len(table) < 30
    assert thneed("info", path, "--all").stdout.splitlines()[-1].split()[0] == "99999"


def test_a_captured_model(captured, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("OCL_ICD_VENDORS")
        model = captured("accumulator").model
    header, info = support.read_header(model), as_json("info", model)
    assert info["app"] == header["app"] != ""
    assert info["recorded_frames"] == len(header["frames"]) > 0
    assert pick(info["targets"], "name", "binaries") == [
        (header["targets"][0]["device"], len(header["programs"]))
    ]
    assert sum(entry["size"] for entry in info["state"]) == info["memory"]["state"] > 0


def test_memory_report(rich):
    report = as_json("info", rich, "--memory")
    assert (report["totals"]["weights"], len(report["objects"])) == (400, 5)
    assert [launch["kernel"] for launch in report["launches"]] == ["first", "turning", "last"]
    assert ["weights", "400"] in rows(thneed("info", rich, "--memory").stdout)


@pytest.mark.parametrize("era", ERAS)
def test_openpilots_files(era):
    info = as_json("info", DATA / f"{era}.thneed")
    assert info["app"].lower() == f"openpilot, {era} era"
    names = [kernel["name"] for kernel in OpenpilotFile.sample(era).header["kernels"]]
    assert [launch["kernel"] for launch in info["launches"]] == names


def test_foreign_binaries_claim_no_device(tmp_path):
    file = OpenpilotFile.empty()
    file.launch("scale", 4, file.output(16), file.input(16))
    file.binary("scale", b"for another GPU")
    path = file.write(tmp_path / "model.thneed")
    info = as_json("info", path)
    assert pick(info["targets"], "unnamed", "binaries_size") == [(True, 15)]
    assert pick(info["programs"], "form", "targets") == [("binary", [0])]
    assert ["device", "not recorded"] in rows(thneed("info", path).stdout)


def test_a_model_without_commands(tmp_path):
    path = Model().file.write(tmp_path / "model.thneed")
    assert as_json("info", path)["launches"] == []
    assert ["frame", "0 launches"] in rows(thneed("info", path).stdout)


NAMES = {
    "escapes": rb"\u001b[2J\u0007\r\n\u009b2J\"\\%s%n",
    "broken": b"\x9b2J\xff\xc0\x9b\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82",
    "long": ("é" * 2000).encode(),
}


@pytest.mark.parametrize("flags", ["", "--all", "--memory", "--json", "--memory --json"])
@pytest.mark.parametrize("name", NAMES)
def test_no_name_steers_the_terminal_or_breaks_the_json(name, flags, tmp_path):
    file = rich_model().file
    text = json.dumps(file.header).replace('"input0"', '"input0@"').replace('"output1"', '"output1@"')
    for word in ("rover", "dusty", "Crater 9", "Moon", "1.0", "-DFIRST", "first", "turning"):
        text = text.replace(f'{word}"', f'{word}→@"')
    path = tmp_path / "\x1b[2J.thneed"
    path.write_bytes(pack(text.encode().replace(b"@", NAMES[name]), file.data))
    output = subprocess.check_output([support.THNEED, "info", path, *flags.split()])
    # A table may cut a long name off within a character.
    shown = output.decode(errors="ignore" if name == "long" and "json" not in flags else "strict")
    assert "first→" in shown
    assert {letter for letter in shown if unicodedata.category(letter) == "Cc"} <= {"\n", "\t"}
    if "json" in flags:
        assert json.loads(shown)["launches"][0]["kernel"].startswith("first→")


def test_usage(tmp_path):
    assert_help_names("info", "--all", "--memory")
    assert_fails(2, "expected one MODEL", "info")
    path = chain("light").file.write(tmp_path / "model.thneed")
    path.write_bytes(path.read_bytes()[:-1])
    assert_fails(1, f"loading {path}", "info", path, "--json")
