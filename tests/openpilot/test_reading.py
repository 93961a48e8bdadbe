"""What openpilot's files can hold, through replay, the library and thneed convert."""

import re
import struct

import numpy as np
import pytest
import support
from apps.runner import APPS
from openpilot.commands import (
    SAMPLE_INPUT,
    assert_exports,
    convert,
    expected_of,
    no_device,
    refusal,
    run_loader,
    sample,
    sample_input_from_the_last,
)
from openpilot.files import DATA, ERAS, SNPE, TINYGRAD, OpenpilotFile, raw
from optimize.models import optimize

ADD = """kernel void add(global uint *y, global const uint *x, uint n) {
    y[get_global_id(0)] = x[get_global_id(0)] + n;
}"""
ACCUMULATE = """kernel void accumulate(global uint *y, global uint *total, global const uint *x) {
    y[get_global_id(0)] = total[get_global_id(0)] += x[get_global_id(0)];
}"""
PUT = """kernel void put(global uint *y, uint at, global const uint *table, uint4 value) {
    y[5 * at] = table ? *table : 12345;
    vstore4(value, 0, y + 5 * at + 1);
}"""
# All differ, some only after a NUL or by looking like another's escape.
AWKWARD_IDS = [bytes([value]) * 8 for value in range(256)] + [
    text.ljust(8, b"\0")
    for text in (
        b"\xe2\x80\xa8",
        b"\xe2\x80\xa9",
        b"\\u2028",
        b"\\u0000",
        b"\\u0001",
        b"\x010",
        b"\x011",
        b"\0\1",
    )
]


def words(seed, *shape):
    return np.random.default_rng(seed).integers(0, 1 << 32, shape, dtype=np.uint32)


def saved(array, directory):
    array.tofile(directory / "input.bin")
    return directory / "input.bin"


def run_every_way(model, inputs, expected):
    result = support.run([APPS / "every_way", model, inputs, expected])
    assert re.search(r"PASSED.* [1-9]\d* test", result.stderr)


def test_independent_loader_gives_the_samples_bytes(tmp_path):
    actual = run_loader(sample(TINYGRAD, tmp_path), sample_input_from_the_last(tmp_path))
    support.assert_same_bytes(actual, expected_of(TINYGRAD))


@pytest.mark.parametrize("era", ERAS)
def test_python_writer_spells_as_the_samples_do(era):
    assert OpenpilotFile.sample(era).pack() == (DATA / f"{era}.thneed").read_bytes()


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize("era", ERAS)
def test_library_runs_the_sample_in_every_way(era):
    run_every_way(DATA / f"{era}.thneed", SAMPLE_INPUT, DATA / f"{era}.expected.bin")


@pytest.mark.parametrize("era", ERAS)
def test_example_runs_the_sample(era, tmp_path):
    support.run([support.BUILD / "openpilot_runner", DATA / f"{era}.thneed", SAMPLE_INPUT, tmp_path / "out"])
    support.assert_same_bytes((tmp_path / "out").read_bytes(), expected_of(era))


@pytest.mark.parametrize("era", ERAS)
def test_sample_survives_native_to_openpilot_to_native(era, tmp_path):
    back = convert(convert(convert(sample(era, tmp_path), "native"), "openpilot"), "native")
    support.assert_same_bytes(support.replay(back, SAMPLE_INPUT), expected_of(era))


@pytest.mark.parametrize("first", [None, words(1, 16)], ids=["zeros", "blob"])
def test_state_is_saved_restored_reset_and_outlives_a_release(first, tmp_path):
    file, frames = OpenpilotFile.empty(), words(2, 6, 16)
    total = file.buffer(64) if first is None else file.weights(first)
    file.launch("accumulate", 16, file.output(64), total, file.input(64), source=ACCUMULATE)
    totals = frames.cumsum(axis=0, dtype=np.uint32) + (0 if first is None else first)
    totals.tofile(tmp_path / "expected.bin")
    run_every_way(file.write(tmp_path / "model.thneed"), saved(frames, tmp_path), tmp_path / "expected.bin")


def test_optimizer_takes_no_blob_for_constant_that_a_frame_writes(tmp_path):
    file, frames, first = OpenpilotFile.empty(), words(2, 6, 16), words(1, 16)
    x, y, total = file.weights(words(3, 16)), file.output(64), file.weights(first)
    file.header["inputs"].append({"buffer_id": x["id"], "size": 64, "name": "x"})
    file.launch("accumulate", 16, y, total, x, source=ACCUMULATE)
    optimized = optimize(file.write(tmp_path / "model.thneed"), "--only", "dead,fold,memory").path
    expected = frames.cumsum(axis=0, dtype=np.uint32) + first
    support.assert_same_bytes(support.replay(optimized, saved(frames, tmp_path)), expected.tobytes())


@pytest.mark.parametrize("era", ERAS)
def test_every_byte_survives_in_ids_and_arguments(era, tmp_path):
    file, expected = OpenpilotFile.empty(era), b""
    y = file.buffer(20 * (len(AWKWARD_IDS) + 1), id="output..")
    for at, identity in enumerate([*AWKWARD_IDS, b"\0\0\0\0\0\0\0\1"]):
        is_known = identity in AWKWARD_IDS
        if is_known:
            file.weights(np.uint32(at), id=raw(identity))
        file.launch("put", 1, y, np.uint32(at), (identity, 8), (identity * 2, 16), source=PUT)
        expected += struct.pack("<I", at if is_known else 12345) + identity * 2
    native = convert(file.write(tmp_path / "model.thneed"), "native", "--name-output", "0:0")
    assert_exports(native, saved(np.uint8([0]), tmp_path), expected)


def test_empty_argument_of_8_bytes_is_a_null_pointer_or_local_memory(tmp_path):
    file = OpenpilotFile.empty()
    source = """kernel void relay(global uint *y, global uint *absent, local uint *spare, global uint *x) {
        spare[1] = x[0];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[0] = absent ? 0 : spare[1];
    }"""
    file.launch("relay", 1, file.output(4), (b"", 8), (b"", 8), file.input(4), source=source)
    frames = words(1, 3)
    model, inputs = file.write(tmp_path / "model.thneed"), saved(frames, tmp_path)
    support.assert_same_bytes(support.replay(model, inputs), frames.tobytes())
    assert_exports(model, inputs, frames.tobytes())

    file.header["programs"].clear()
    file.binary("relay", b"foreign")
    [launch] = OpenpilotFile.read(convert(file.write(model), "openpilot")).header["kernels"]
    assert (launch["args"][1:3], launch["args_size"]) == (["", ""], [8] * 4)


def test_all_outputs_are_kept_in_order(tmp_path):
    file, frames = OpenpilotFile.empty(), words(1, 3, 16)
    x = file.input(64)
    for count in (16, 4, 9):
        file.launch("add", count, file.output(4 * count), x, np.uint32(count), source=ADD)
    expected = np.hstack([frames[:, :count] + np.uint32(count) for count in (16, 4, 9)]).tobytes()
    model, inputs = file.write(tmp_path / "model.thneed"), saved(frames, tmp_path)
    support.assert_same_bytes(support.replay(model, inputs), expected)
    assert_exports(model, inputs, expected)


def test_each_of_many_programs_stays_with_its_kernel(tmp_path):
    file = OpenpilotFile.empty()
    y = file.output(4)
    for number in reversed(range(200)):
        file.launch(f"step{number}", 1, y, source=f"kernel void step{number}(global uint *y) {{}}")
    file.header["programs"] = dict(sorted(file.header["programs"].items()))
    env = no_device(tmp_path)
    native = convert(file.write(tmp_path / "model.thneed"), "native", env=env)
    header = OpenpilotFile.read(convert(native, "openpilot", env=env)).header
    assert header["programs"] == file.header["programs"]
    assert [launch["name"] for launch in header["kernels"]] == [f"step{199 - n}" for n in range(200)]


def port_places(native):
    """For the inputs and the outputs: each one's name, and the first launch and argument that it is."""
    header = support.read_header(native)
    launches = [command for command in header["commands"] if command["op"] == "launch"]
    places = {}
    for number, launch in enumerate(launches):
        for index, argument in enumerate(launch["arguments"]):
            places.setdefault(argument.get("view"), f"{number}:{index}")
    return [
        [
            f"{header[f'{side}s'][command[side]]['name']}={places[command[region]['view']]}"
            for command in header["commands"]
            if side in command
        ]
        for side, region in (("input", "target"), ("output", "source"))
    ]


@pytest.mark.parametrize(
    ("era", "names"), [(SNPE, ["input0", "input1"]), (TINYGRAD, ["features", "input_imgs"])]
)
def test_ports_are_found_without_a_device(era, names, tmp_path):
    native = convert(sample(era, tmp_path), "native", env=no_device(tmp_path))
    last = len(OpenpilotFile.sample(era).header["kernels"]) - 1
    assert port_places(native) == [[f"{names[0]}=0:0", f"{names[1]}=1:0"], [f"output0={last}:1"]]


def test_convention_takes_the_last_output_and_any_position(tmp_path):
    file = OpenpilotFile.sample(SNPE)
    launches = file.header["kernels"]
    launches.append(launches[-1] | {"args": [file.buffer(384)["id"], *launches[-1]["args"][::2]]})
    launches[1]["args"][:2] = launches[1]["args"][1::-1]
    native = convert(file.write(tmp_path / "model.thneed"), "native", env=no_device(tmp_path))
    assert port_places(native) == [["input0=0:0", "input1=1:1"], ["output0=6:0"]]


@pytest.mark.thorough
def test_ports_are_named_by_hand_where_the_convention_fails(tmp_path):
    whole = (DATA / "snpe.thneed").read_bytes()
    model = tmp_path / "model.thneed"
    model.write_bytes(whole.replace(b"zero_pad_image", b"some_new_first").replace(b"to_buffer", b"to_output"))
    warnings = support.read_header(convert(model, "native"))["warnings"]
    assert ["thneed convert" in warning for warning in warnings] == [True, True]

    names = ["--name-input", "a=some_new_first_float:0", "--name-input", "1:0"]
    native = convert(model, "native", *names, "--name-output", "y=5:1", env=no_device(tmp_path))
    assert port_places(native) == [["a=0:0", "input1=1:0"], ["y=5:1"]]
    assert not support.read_header(native).get("warnings")
    support.assert_same_bytes(support.replay(native, SAMPLE_INPUT), expected_of(SNPE))


def test_hidden_image_can_be_named_as_an_output(tmp_path):
    exported = convert(sample(TINYGRAD, tmp_path), "openpilot", "--name-output", "1:1")
    second_inputs = np.fromfile(SAMPLE_INPUT, np.float32).reshape(3, 2, 96)[:, 1]
    support.assert_same_bytes(
        run_loader(exported, sample_input_from_the_last(tmp_path)), second_inputs.tobytes()
    )


@pytest.mark.parametrize(
    ("places", "phrase"),
    [
        (["0"], "LAUNCH:ARGUMENT"),
        (["0:first"], "LAUNCH:ARGUMENT"),
        (["6:0"], "no such launch"),
        (["missing:0"], "no such launch"),
        (["0:2"], "no buffer or image"),
        (["0:3"], "no buffer or image"),
        (["a=0:0", "a=1:0"], "taken"),
    ],
)
def test_wrong_place_is_refused(places, phrase, tmp_path):
    options = [word for place in places for word in ("--name-input", place)]
    assert phrase in refusal(sample(SNPE, tmp_path), "native", *options)


def debug_lines(level, directory):
    output = directory / "output.bin"
    command = [support.REPLAY, DATA / "tinygrad.thneed", SAMPLE_INPUT, "-o", output]
    log = support.run(command, {"THNEED_DEBUG": level}).stderr
    support.assert_same_bytes(output.read_bytes(), expected_of(TINYGRAD))
    return [" ".join(line.split()) for line in log.splitlines() if not line.startswith("replay: ")]


def test_debug_level_1_lists_each_launch_with_its_sizes(tmp_path):
    assert debug_lines(0, tmp_path) == []
    assert debug_lines(1, tmp_path) == [
        f"frame {frame} launch {number} {launch['name']} global 6 x 4 local 6 x 1"
        for frame in range(3)
        for number, launch in enumerate(OpenpilotFile.sample(TINYGRAD).header["kernels"])
    ]


def test_debug_level_2_adds_the_arguments(tmp_path):
    lines = debug_lines(2, tmp_path)
    assert [line for line in lines if not line.startswith("argument ")] == debug_lines(1, tmp_path)
    assert len(lines) == 3 * (5 + 3 + 3 + 7 + 3 + 3)
    assert lines[1:4] == [
        "argument 0: buffer 0, 384 bytes",
        "argument 1: image 1, 6 x 4 x 1 pixels of float16",
        "argument 2: scalar 0600, 6",
    ]
    assert "argument 5: scalar 000000c0, -1073741824 or -2" in lines
    assert "argument 1: local memory, 96 bytes" in lines


def test_other_debug_level_is_refused():
    command = [support.REPLAY, DATA / "tinygrad.thneed", SAMPLE_INPUT]
    result = support.run(command, {"THNEED_DEBUG": "yes"}, check=False)
    assert result.returncode > 0
    assert "THNEED_DEBUG" in result.stderr
