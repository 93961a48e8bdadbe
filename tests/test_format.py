"""The model file is what docs/format.md says, and anything else is refused in one line."""

import json
import random

import pytest
import support
import xxhash
from apps.runner import BLOCK, habit
from model_file import ALIGNMENT, ModelFile, pack


def refusal(model, tmp_path):
    frames = support.write_frames(tmp_path / "frames.bin", BLOCK, 2, seed=3)
    output = tmp_path / "out.bin"
    result = support.run([support.REPLAY, model, frames, "-o", output], check=False)
    assert result.returncode == 1, result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    assert not list(tmp_path.glob("out.bin*"))
    return result.stderr


def test_blobs_are_checksummed_ordered_aligned_and_distinct(captured):
    model = ModelFile.read(captured("equal_weights").model)
    end = 0
    for index, entry in enumerate(model.header["blobs"]):
        assert entry["offset"] >= end
        assert entry["size"] < ALIGNMENT or entry["offset"] % ALIGNMENT == 0
        assert xxhash.xxh3_64_hexdigest(model.blob(index)) == entry["xxh3"]
        end = entry["offset"] + entry["size"]
    assert end == model.header["data_size"] == len(model.data)
    assert len({entry["xxh3"] for entry in model.header["blobs"]}) == len(model.header["blobs"])


def test_program_has_its_source_and_this_drivers_binary(captured):
    model = ModelFile.read(captured("blocking").model)
    (program,) = model.header["programs"]
    assert b"blend" in model.blob(program["units"][0]["blob"])
    assert [binary["target"] for binary in program["binaries"]] == [0]
    assert all(model.header["targets"][0][key] for key in ("platform", "device", "driver"))


def test_recorded_frames_replay_from_the_file(captured, tmp_path):
    app = captured("blocking")
    model = ModelFile.read(app.model)
    frames = model.header["frames"]
    inputs = tmp_path / "frames.bin"
    inputs.write_bytes(b"".join(model.blob(frame["inputs"][0]) for frame in frames))
    expected = b"".join(model.blob(frame["outputs"][0]) for frame in frames)
    support.assert_same_bytes(support.replay(model.write(tmp_path / "copy.thneed"), inputs), expected)


def test_model_written_by_hand_runs(tmp_path):
    model = ModelFile({"blobs": [], "stages": 1, "phases": 1, "later_addition": {}}, b"")
    source = b"kernel void add(global uchar *x, uchar step) { x[get_global_id(0)] += step; }"
    region = {"view": 0, "extent": [4]}
    model.header |= {
        "programs": [{"units": [{"kind": "source", "blob": model.add_blob(source)}]}],
        "allocations": [{"size": 4, "ranges": [{"size": 4, "role": "scratch"}]}],
        "views": [{"allocation": 0, "size": 4}],
        "inputs": [{"name": "x", "size": 4}],
        "outputs": [{"name": "y", "size": 4}],
        "commands": [
            {"op": "write", "target": region, "input": 0},
            {
                "op": "launch",
                "program": 0,
                "kernel": "add",
                "global": [4],
                "arguments": [{"view": 0}, {"scalar": "02"}],
            },
            {"op": "read", "source": region, "output": 0},
        ],
    }
    (tmp_path / "in.bin").write_bytes(b"abcdefgh")
    assert support.replay(model.write(tmp_path / "hand.thneed"), tmp_path / "in.bin") == b"cdefghij"


def test_same_journal_gives_the_same_model(tmp_path):
    app = habit("blocking", tmp_path)
    app.capture(env={"THNEED_KEEP_JOURNAL": 1})
    again = tmp_path / "again.thneed"
    support.run([support.THNEED, "distill", app.journal, "-o", again])
    first, second = ModelFile.read(app.model).header, ModelFile.read(again).header
    for key in ("inputs", "outputs", "allocations", "views", "commands", "frames"):
        assert first[key] == second[key]


def test_any_truncation_is_refused(captured, tmp_path):
    whole = captured("blocking").model.read_bytes()
    for size in [1, 8, 23, 24, 100, *random.Random(1).sample(range(len(whole)), 10), len(whole) - 1]:
        (tmp_path / "cut.thneed").write_bytes(whole[:size])
        assert f"truncated: it has {size} bytes, expected" in refusal(tmp_path / "cut.thneed", tmp_path)


def test_flipped_bit_in_the_header_or_any_blob_is_refused(captured, tmp_path):
    path = captured("blocking").model
    whole, model, chance = path.read_bytes(), ModelFile.read(path), random.Random(2)
    data_start = len(whole) - len(model.data)
    in_blobs = [
        data_start + blob["offset"] + chance.randrange(blob["size"]) for blob in model.header["blobs"]
    ]
    for position in [*range(24), *chance.sample(range(24, 1000), 5), *in_blobs]:
        damaged = bytearray(whole)
        damaged[position] ^= 1 << chance.randrange(8)
        (tmp_path / "bad.thneed").write_bytes(damaged)
        message = refusal(tmp_path / "bad.thneed", tmp_path)
        assert "expected" in message or "limit" in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"#!/bin/sh\n" * 9, "not a thneed model"),
        (pack(b"{}", b"", version=2), "format version 2, expected 1: it is damaged, or needs a newer thneed"),
        (pack(b'{"a":"b\\u0000c"}', b""), "NUL"),
        (pack(b'{"a":"b\\uqqqqc"}', b""), "broken escape"),
        (pack(b"{} x", b""), "not JSON"),
        (pack(b'{"a":1,"a":2}', b""), '"a" twice'),
        (pack(b"[" * 100 + b"]" * 100, b""), "nests"),
        (pack(b"[]", b""), '"data_size" is missing'),
        (pack(b'{"requires":["teleport"]}', b""), '"teleport" needs a newer version'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_model_is_named(content, cause, tmp_path):
    (tmp_path / "bad.thneed").write_bytes(content)
    assert cause in refusal(tmp_path / "bad.thneed", tmp_path)


def part(start, size):
    return {"view": 0, "origin": [start], "extent": [size]}


LAUNCH = {"op": "launch", "program": 0, "kernel": "blend", "global": [1], "arguments": []}
NONSENSE = [
    ("commands.1.arguments.0", {"view": 99}, "launch 0 (blend): argument 0: there is no view 99"),
    ("commands.1.arguments.0", {"view": 0, "null": True}, "must be one of"),
    ("commands.1.arguments", [], "it has 0 arguments, expected 3"),
    ("commands.1.program", 7, "there is no program 7"),
    ("commands.1.kernel", "absent\nname", "CL_INVALID_KERNEL_NAME"),
    ("commands.1.global", [0], "zero"),
    ("commands.1", LAUNCH | {"global": [2**32, 2**32]}, "work sizes overflow"),
    ("commands.1.kernel", "", "no name"),
    ("commands.1.arguments.0", {"null": False}, "must be one of"),
    ("commands.1.arguments.0", {"local": 2**41}, "1 TiB"),
    ("commands.1.arguments.0", {"input": 1}, "there is no port 1"),
    ("commands.1.arguments.0", {"sampler": [0, 0x1131]}, "no sampler"),
    ("commands.1.arguments.0", {"sampler": [0, 2**32 + 0x1131, 0x1140]}, "no sampler"),
    ("commands.1.types", ["int8"] * 4, "no longer than the arguments"),
    ("commands.1.types", "int8", "no longer than the arguments"),
    ("commands.1.types", ["int7"], '"int7" is no known name'),
    ("commands.0", LAUNCH, "it has 3 arguments, and an earlier launch of its kernel 0"),
    ("commands.0", {"op": "copy", "source": part(0, 8), "target": part(7, 8)}, "overlap"),
    ("commands.0", {"op": "fill", "target": part(0, 6), "pattern": "010203"}, "does not tile"),
    ("commands.0.target", {"view": 0, "extent": [2**32, 2**32, 2**32]}, "outside the view"),
    ("commands.0.target", {"view": 0, "extent": [512, 2], "row_pitch": 4}, "rows overlap"),
    ("outputs.0.shape", [1] * 9, "at most 8 sizes"),
    ("rotations", [[0] * 4097], "expected 2 to 4096"),
    ("phases", 4097, "it has 4097 phases, expected 1 to 4096"),
    ("views.0.allocation", 99, "there is no allocation 99"),
    ("views.0.image", {"type": 0, "channel_order": 0, "channel_type": 0, "extent": [1]}, "OpenCL's types"),
    ("blobs.0.xxh3", "00" * 9, "16 digits"),
    ("inputs.0.feedback", {"output": 0}, "initial value"),
    ("programs.0.binaries.0.target", 1, "there is no target 1"),
    ("frames.0.hashes", 0, "a hash for each command"),
    ("commands.1.op", "jump", '"jump" is no known op'),
    ("commands.1.phase", 1, "there is no phase 1"),
    ("commands.0.target.origin", [10**14], "outside the view"),
    ("commands.0.target.extent", [8], "it moves 8 bytes, but input0 has 1024"),
    ("commands.2.stage", 5, "out of order"),
    ("views.0.offset", 4, "outside its allocation"),
    ("views.0.size", 1.5, "whole number"),
    ("views.0.size", -1, "whole number"),
    ("allocations.0.ranges.0.size", 4, "expected 1024"),
    ("allocations.0.ranges.0.blob", 999, "index of a blob"),
    ("blobs.1.offset", 0, "overlaps"),
    ("rotations", [[0, 0]], "rotates twice"),
    ("inputs.0.optional", True, "initial value has 0 bytes, expected 1024"),
    ("outputs.0.shape", [3], "shape"),
    ("programs.0", {}, "neither source nor binary"),
]


@pytest.mark.parametrize(
    ("place", "value", "cause"), NONSENSE, ids=[json.dumps(n[:2])[:80] for n in NONSENSE]
)
def test_nonsense_under_right_checksums_is_refused(place, value, cause, captured, tmp_path):
    model = ModelFile.read(captured("blocking").model)
    *parents, last = [int(step) if step.isdigit() else step for step in place.split(".")]
    container = model.header
    for step in parents:
        container = container[step]
    container[last] = value
    assert cause in refusal(model.write(tmp_path / "bad.thneed"), tmp_path)


def test_text_from_the_file_cannot_steer_a_terminal(captured, tmp_path):
    model = ModelFile.read(captured("blocking").model)
    model.header["warnings"] = ["mind\x1b[2Jthis"]
    model.header["outputs"][0]["name"] = "two\nlines"
    frames = support.write_frames(tmp_path / "frames.bin", BLOCK, 1, seed=3)
    result = support.run([support.REPLAY, model.write(tmp_path / "odd.thneed"), frames])
    assert "mind [2Jthis" in result.stderr
    assert "two lines" in result.stdout
