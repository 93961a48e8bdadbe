import itertools
import json
import statistics

import numpy as np
import pytest
from drivers.moves import OCLGRIND, POCL, only
from openpilot.files import DATA
from optimize.models import Model
from toolbox.chains import as_json, thneed
from toolbox.looking import (
    HEAVY,
    ITEMS,
    LIGHT,
    SOURCE,
    assert_fails,
    assert_help_names,
    assert_shows_on_a_terminal,
    chain,
    compiled,
    drivers,
    rows,
    seen,
    talker,
)


@pytest.fixture
def model(tmp_path):
    return chain("light", "light", "heavy", "light").save(tmp_path / "model.thneed", recorded=0)


def slowest(result):
    return max(result["commands"], key=lambda command: command["time_us"])


def slices(trace, track):
    events = json.loads(trace.read_text())["traceEvents"]
    [label] = [event for event in events if event["name"] == "thread_name" and event["args"]["name"] == track]
    return [event for event in events if event["ph"] == "X" and event["tid"] == label["tid"]]


def nanoseconds(event):
    return round(1000 * event["ts"]), round(1000 * (event["ts"] + event["dur"]))


@pytest.mark.parametrize("way", ["plain", "gated"])
def test_the_heavy_launch_ranks_first(way, tmp_path):
    model = chain("light", "light", "heavy", "light")
    path = compiled(model.save(tmp_path / "model.thneed", recorded=0), submission=way)
    result = as_json("profile", path)
    assert (result["stored_submission"], result["submission"]) == (way, way)
    assert [command["runs"] for command in result["commands"]] == [10] * 6
    assert (slowest(result)["launch"], slowest(result)["kernel"]) == (2, "heavy")
    assert [(kernel["kernel"], kernel["count"]) for kernel in result["kernels"]] == [
        ("heavy", 1),
        ("light", 3),
    ]


def test_kernels_sum_up_their_launches(model):
    result = as_json("profile", model)
    launches = [command for command in result["commands"] if command["name"] == "light"]
    for key in ("time_us", "gap_us", "share"):
        assert result["kernels"][1][key] == pytest.approx(sum(launch[key] for launch in launches), abs=0.01)
    assert sum(entry["share"] for entry in result["kernels"] + result["transfers"]) == pytest.approx(1)
    assert result["frame_us"] == pytest.approx(result["busy_us"] + result["gaps_us"], abs=0.01)


def test_tables(model):
    def commands(*flags):
        text = thneed("profile", model, *flags).stdout
        return [(row[3], row[-1]) for row in rows(text.split("\n\n")[2])[1:]], text

    shown, text = commands("--top", 1)
    assert shown == [("2", "heavy")] and "slowest 1 of 6" in text
    assert rows(text.split("\n\n")[1])[1][3:] == ["1", "heavy"]
    launches = [("0", "light"), ("1", "light"), ("2", "heavy"), ("3", "light")]
    assert commands("--all")[0] == [("-", "(write input0)"), *launches, ("-", "(read output0)")]


def test_the_trace_holds_every_frame_and_agrees_with_the_medians(model, tmp_path):
    trace = tmp_path / "trace.json"
    result = as_json("profile", model, "--trace", trace, "--frames", 5)
    frames, commands = slices(trace, "frames"), slices(trace, "commands")
    names = ["write input0", "light", "light", "heavy", "light", "read output0"]
    assert [event["name"] for event in commands] == names * 5
    assert all(nanoseconds(a)[1] <= nanoseconds(b)[0] for a, b in itertools.pairwise(commands))
    spans = [
        (nanoseconds(a)[0], nanoseconds(b)[1]) for a, b in zip(commands[::6], commands[5::6], strict=True)
    ]
    assert [nanoseconds(frame) for frame in frames] == spans
    heavy, before = commands[3::6], commands[2::6]
    assert [(event["args"]["frame"], event["args"]["launch"]) for event in heavy] == [
        (n, 2) for n in range(5)
    ]
    gaps = [b["ts"] - a["ts"] - a["dur"] for a, b in zip(before, heavy, strict=True)]
    assert slowest(result)["time_us"] == pytest.approx(statistics.median(e["dur"] for e in heavy), abs=0.01)
    assert slowest(result)["gap_us"] == pytest.approx(statistics.median(gaps), abs=0.01)


@pytest.mark.parametrize("op", ["write", "read", "copy", "fill"])
def test_transfers_do_not_pass_for_gaps(op, tmp_path):
    model, size = chain("light"), 32 << 20
    large = model.scratch(np.uint8, size)
    if op == "copy":
        model.copy(large, model.scratch(np.uint8, size))
    elif op == "fill":
        model.fill(large, 1)
    elif op == "read":
        model.output(large)
    else:
        model.upload(large, optional=True, initial=model.file.add_blob(bytes(size)))
    result = as_json("profile", model.save(tmp_path / "model.thneed", recorded=0))
    assert (slowest(result)["op"], slowest(result)["size"]) == (op, size)
    assert result["transfers"][0]["op"] == op


def test_each_phase_is_timed_in_its_own_frames(tmp_path):
    model = Model(SOURCE)
    x = model.input(np.float32, ITEMS)
    for model.phase in range(3):
        model.launch("light", ITEMS, x, x, HEAVY if model.phase == 1 else LIGHT)
    model.phase = None
    model.launch("heavy", ITEMS, x, x, LIGHT)
    model.output(x)
    trace = tmp_path / "trace.json"
    result = as_json("profile", model.save(tmp_path / "model.thneed", recorded=0), "-n", 13, "-o", trace)
    launches = result["commands"][1:5]
    assert [(it["launch"], it["phase"], it["runs"]) for it in launches] == [
        *[(0, phase, 5) for phase in range(3)],
        (1, None, 15),
    ]
    assert slowest(result)["phase"] == 1
    average = statistics.mean(launch["time_us"] for launch in launches[:3])
    assert (result["kernels"][0]["count"], result["kernels"][0]["time_us"]) == (
        1,
        pytest.approx(average, abs=0.01),
    )
    assert [event["args"]["phase"] for event in slices(trace, "commands")[1::4]] == [0, 1, 2] * 5


def test_every_stage_is_timed(tmp_path):
    model = chain("light")
    model.stage = 1
    x = model.input(np.float32, ITEMS)
    model.launch("heavy", ITEMS, x, x, HEAVY)
    model.output(x)
    result = as_json("profile", model.save(tmp_path / "model.thneed"))
    assert (slowest(result)["launch"], slowest(result)["stage"]) == (1, 1)


def test_the_copies_of_an_emulated_image_count_for_its_launch(tmp_path):
    model, side = chain("light"), 1024
    model.program("kernel void peek(read_only image2d_t image) {}")
    image = model.scratch(np.float32, 4 * side * side, image=(side, side))
    del model.header["allocations"][-1]["image"]
    model.header["views"][-1]["image"]["row_pitch"] = 16 * side
    model.launch("peek", 1, image)
    path = model.save(tmp_path / "model.thneed", recorded=0)
    result = as_json("profile", path, env=only(POCL))
    assert result["emulates_images"] and slowest(result)["kernel"] == "peek"
    assert slowest(result)["time_us"] > 100  # two copies of 16 MB
    assert (
        as_json("bench", path, "-n", 1, env=only(POCL))["memory"]["device"] == 3 * image.size + 2 * 4 * ITEMS
    )


def test_inputs_are_the_recorded_or_the_given_ones(tmp_path):
    path, frames = talker(tmp_path / "model.thneed", recorded=[7, 8]), tmp_path / "frames.bin"
    assert seen(thneed("profile", path, "-w", 1, "-n", 2)) == [7, 8, 7]
    np.array([1, 2, 3], np.int32).tofile(frames)
    assert seen(thneed("profile", path, frames, "-w", 2, "-n", 2)) == [1, 2, 3, 3]


def test_on_oclgrind(tmp_path):
    path = chain("light").save(tmp_path / "model.thneed", recorded=0)
    result = as_json("profile", path, "-n", 1, env=only(OCLGRIND))
    assert result["device"]["platform"] == "Oclgrind" and result["kernels"][0]["time_us"] > 0


def test_an_openpilot_file():
    names = {kernel["kernel"] for kernel in as_json("profile", DATA / "snpe.thneed", "-n", 1)["kernels"]}
    assert names == {kernel["kernel"] for kernel in as_json("info", DATA / "snpe.thneed")["kernels"]}


def test_a_model_without_commands(tmp_path):
    assert as_json("profile", Model().file.write(tmp_path / "model.thneed"))["frame_us"] == 0


def test_progress_shows_on_a_terminal(model):
    assert_shows_on_a_terminal(r"profiling, \d+ of 1000000", "profile", model, "-n", 1000000)


def test_a_failure_leaves_the_old_trace(model, tmp_path):
    trace = tmp_path / "trace.json"
    trace.write_text("old")
    assert_fails(1, "there is no OpenCL device", "profile", model, "-o", trace, env=drivers(tmp_path))
    assert trace.read_text() == "old" and list(tmp_path.glob("trace*")) == [trace]
    assert_fails(1, "cannot write", "profile", model, "-o", tmp_path / "absent" / "trace.json")
    assert_fails(1, "cannot write", "profile", model, "-o", "/dev/full")


def test_the_trace_replaces_neither_the_model_nor_the_input(model, tmp_path):
    frames = tmp_path / "frames.bin"
    frames.write_bytes(bytes(4 * ITEMS))
    for path in (model, frames):
        before = path.read_bytes()
        assert_fails(2, "would replace", "profile", model, frames, "-o", path)
        assert path.read_bytes() == before


def test_usage(model):
    assert_help_names("profile", "--trace", "--frames", "--warm-up", "--top", "--all", "--device")
    assert_fails(2, "expected MODEL", "profile")
    assert_fails(2, "--frames", "profile", model, "--frames", 0)
