"""These formats have no checksums, so each number is checked on its own. None of this needs a device."""

import pickle
import random
import re
import struct

import pytest
import support
from openpilot.commands import SAMPLE_INPUT, convert, expected_of, no_device, refusal, sample, try_convert
from openpilot.files import DATA, ERAS, SNPE, TINYGRAD, OpenpilotFile

ABSENT = object()
UNKNOWN_ID = "unknown."
ZERO_ID = "\0" * 8

# The sample, the path to a value, what replaces it, and a phrase of the message.
DAMAGE = [
    (TINYGRAD, "objects", ABSENT, "objects"),
    (TINYGRAD, "objects", {}, "objects"),
    (TINYGRAD, "objects.0", 7, "objects[0]"),
    (TINYGRAD, "objects.0.id", "short", "8 bytes"),
    (TINYGRAD, "objects.0.id", "ninebytes", "8 bytes"),
    (TINYGRAD, "objects.0.id", ABSENT, "objects[0]"),
    (TINYGRAD, "objects.2.id", ZERO_ID, "earlier object"),
    (TINYGRAD, "objects.0.size", 0, "0"),
    (TINYGRAD, "objects.0.size", -384, "size"),
    (TINYGRAD, "objects.0.size", 384.5, "size"),
    (TINYGRAD, "objects.0.size", "384", "size"),
    (TINYGRAD, "objects.0.size", 383, "383"),
    (TINYGRAD, "objects.0.size", 1 << 64, "size"),
    (TINYGRAD, "objects.0.needs_load", True, "truncated"),
    (TINYGRAD, "objects.5.needs_load", False, "too long"),
    (TINYGRAD, "objects.5.size", 97, "truncated"),
    (TINYGRAD, "objects.5.size", 95, "too long"),
    (TINYGRAD, "objects.4.arg_type", "image3d_t", "image3d_t"),
    (TINYGRAD, "objects.4.width", 0, "view 4"),
    (TINYGRAD, "objects.4.width", 9, "view 4"),
    (TINYGRAD, "objects.4.width", 1 << 48, "view 4"),
    (TINYGRAD, "objects.4.width", ABSENT, "width"),
    (TINYGRAD, "objects.4.height", 0, "view 4"),
    (TINYGRAD, "objects.4.height", 5, "view 4"),
    (TINYGRAD, "objects.4.row_pitch", 40, "view 4"),
    (TINYGRAD, "objects.4.row_pitch", 128, "view 4"),
    (TINYGRAD, "objects.4.float32", True, "view 4"),
    (SNPE, "objects.2.buffer_id", UNKNOWN_ID, "buffer_id"),
    (SNPE, "objects.2.buffer_id", "\0short", "8 bytes"),
    (SNPE, "objects.5.buffer_id", "\0Q4\x12\x7f\0\0\0", "buffer_id"),
    (SNPE, "objects.7.buffer_id", "\0Q4\x12\x7f\0\0\0", "buffer_id"),
    (SNPE, "objects.2.needs_load", True, "blob"),
    (SNPE, "objects.1.size", 1024, "view 2"),
    (SNPE, "objects.2.height", 5, "view 2"),
    (TINYGRAD, "kernels", ABSENT, "kernels"),
    (TINYGRAD, "kernels.1.name", "missing", "neither a program nor a binary"),
    (TINYGRAD, "kernels.1.work_dim", 0, "dimension"),
    (TINYGRAD, "kernels.1.work_dim", 3, "work sizes"),
    (SNPE, "kernels.1.work_dim", 3, "launch"),
    (SNPE, "kernels.1.work_dim", 4, "kernels[1]"),
    (TINYGRAD, "kernels.1.global_work_size", [6], "work sizes"),
    (TINYGRAD, "kernels.1.global_work_size", [6, 4, 1, 1], "global_work_size"),
    (TINYGRAD, "kernels.1.global_work_size.0", 0, "launch"),
    (TINYGRAD, "kernels.1.global_work_size.0", -6, "kernels[1]"),
    (TINYGRAD, "kernels.1.local_work_size.1", 0, "launch"),
    (TINYGRAD, "kernels.1.local_work_size", ABSENT, "local_work_size"),
    (TINYGRAD, "kernels.1.num_args", 2, "num_args"),
    (TINYGRAD, "kernels.1.num_args", 4, "num_args"),
    (TINYGRAD, "kernels.1.args", [], "num_args"),
    (TINYGRAD, "kernels.1.args_size", [8, 8], "num_args"),
    (TINYGRAD, "kernels.1.args.0", 0, "argument 0"),
    (TINYGRAD, "kernels.1.args.0", "\0" * 7, "argument 0"),
    (TINYGRAD, "kernels.1.args_size.2", 4, "argument 2"),
    (TINYGRAD, "kernels.3.args_size.1", 0, "argument 1"),
    (TINYGRAD, "programs", [], "programs"),
    (TINYGRAD, "programs.scale_add", 1, "scale_add"),
    (TINYGRAD, "binaries", [{"name": "scale_add", "length": 1}], "truncated"),
    (TINYGRAD, "binaries", [{"name": "scale_add", "length": -1}], "length"),
    (TINYGRAD, "binaries", [{"name": "scale_add", "length": 0}], "binar"),
    (TINYGRAD, "inputs.1.buffer_id", UNKNOWN_ID, "inputs[1]"),
    (TINYGRAD, "inputs.1.size", 385, "inputs[1]"),
    (TINYGRAD, "inputs.1.size", 0, "inputs[1]"),
    (TINYGRAD, "outputs.0.buffer_id", UNKNOWN_ID, "outputs[0]"),
    (TINYGRAD, "outputs.0.buffer_id", "\7\0\0\0\0\0\0\0", "outputs[0]"),
    (TINYGRAD, "outputs.0.size", 385, "outputs[0]"),
    (TINYGRAD, "outputs", [{"buffer_id": ZERO_ID, "size": 4}] * 2000, "limit"),
]


def replace(header, path, value):
    *parents, last = path
    for key in parents:
        header = header[key]
    if value is ABSENT:
        del header[last]
    else:
        header[last] = value


def refusal_of(content, directory):
    model = directory / "model.thneed"
    model.write_bytes(content)
    message = refusal(model, "native", env=no_device(directory))
    assert len(message.splitlines()) == 1
    return message.replace(str(model), "")


@pytest.mark.parametrize(("era", "path", "value", "phrase"), DAMAGE, ids=[entry[1] for entry in DAMAGE])
def test_wrong_value_is_named(era, path, value, phrase, tmp_path):
    file = OpenpilotFile.sample(era)
    replace(file.header, [int(key) if key.isdigit() else key for key in path.split(".")], value)
    assert phrase in refusal_of(file.pack(), tmp_path)


@pytest.mark.parametrize("change", [-1, 1, -4000, 400, 1 << 20, 1 << 31])
def test_wrong_header_length_is_refused(change, tmp_path):
    whole = (DATA / "tinygrad.thneed").read_bytes()
    (length,) = struct.unpack_from("<I", whole)
    assert "openpilot's format" in refusal_of(struct.pack("<I", length + change) + whole[4:], tmp_path)


def paths_in(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
    )
    for key, child in children:
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def with_odd_values(era, chance):
    file = OpenpilotFile.sample(era)
    ids = [entry["id"] for entry in file.header["objects"]]
    numbers = [0, 1, 3, 8, 65, -1, 0.5, (1 << 31) - 1, 1 << 32, 10**15 - 1, 1e300]
    others = [ABSENT, None, True, "", "\0", "\1", "image1d_t", "image2d_t", [], {}, [[]]]
    for _ in range(chance.randint(1, 2)):
        value = chance.choice(chance.choice([ids, numbers, others]))
        replace(file.header, chance.choice(list(paths_in(file.header))), value)
    return file.pack()


def with_odd_bytes(era, chance):
    whole = bytearray((DATA / f"{era}.thneed").read_bytes())
    whole[chance.randrange(len(whole))] = chance.choice(b'\0\1\\"u09{}[],\xff')
    return whole


def truncated(era, chance):
    whole = (DATA / f"{era}.thneed").read_bytes()
    return whole[: chance.randrange(chance.choice([8, len(whole)]))]


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize(("damage", "count"), [(with_odd_values, 200), (with_odd_bytes, 80), (truncated, 40)])
@pytest.mark.parametrize("era", ERAS)
def test_random_damage_is_refused_or_gives_a_sound_model(era, damage, count, tmp_path):
    model, native, env = tmp_path / "model.thneed", tmp_path / "native.thneed", no_device(tmp_path)
    for seed in range(count):
        model.write_bytes(damage(era, random.Random(seed)))
        result = try_convert(model, "native", native, env=env)
        assert result.returncode in ((1,) if damage is truncated else (0, 1)), (seed, result.stderr)
        assert re.fullmatch(r"(thneed: .*\n)+", result.stderr), (seed, result.stderr)
        if result.returncode == 0:
            convert(native, "native", env=env)


@pytest.mark.parametrize("trait", ["inputs", "arg_size"])
def test_2024_form_is_refused_by_name(trait, tmp_path):
    file = OpenpilotFile.sample(TINYGRAD)
    if trait == "inputs":
        file.header["inputs"] = {port.pop("name"): port for port in file.header["inputs"]}
    else:
        for launch in file.header["kernels"]:
            launch["arg_size"] = launch.pop("args_size")
    assert "2024" in refusal_of(file.pack(), tmp_path)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n", "Git LFS"),
        (b"\x08\x07\x12\x07pytorch\x1a\x032.1:\x00", "ONNX"),
        (b"\x08\x08:\x04\x12\x02gr", "ONNX"),
        (pickle.dumps({"weights": [1.0]}, protocol=2), "pickle"),
        (pickle.dumps({"weights": [1.0]}, protocol=5), "pickle"),
        (b"PK\3\4" + bytes(30), "pickle"),
        (b'{"kernels": []}', "not a thneed model"),
    ],
)
def test_stranger_is_named(content, name, tmp_path):
    assert name in refusal_of(content, tmp_path)
    result = support.run([support.REPLAY, "model.thneed", SAMPLE_INPUT], check=False, cwd=tmp_path)
    assert result.returncode == 1
    assert name in result.stderr


@pytest.mark.parametrize("start", [b"\x80\x04\x01\0", b"\x08\x07\x12\0"], ids=["pickle", "onnx"])
def test_header_whose_length_looks_like_a_stranger_loads(start, tmp_path):
    file = OpenpilotFile.sample(TINYGRAD)
    file.header["padding"] = ""
    file.header["padding"] = " " * (
        int.from_bytes(start, "little") - struct.unpack_from("<I", file.pack())[0]
    )
    model = file.write(tmp_path / "model.thneed")
    assert model.read_bytes().startswith(start)
    assert len(support.read_header(convert(model, "native"))["inputs"]) == 2


@pytest.mark.parametrize(
    "words",
    [
        "",
        "MODEL -o out",
        "MODEL --to native",
        "--to native -o out",
        "MODEL MODEL --to native -o out",
        "MODEL --to onnx -o out",
        "MODEL --to native --binaries -o out",
        "MODEL --to native --unknown -o out",
    ],
)
def test_usage_error_exits_with_2(words, tmp_path):
    arguments = [DATA / "snpe.thneed" if word == "MODEL" else word for word in words.split()]
    result = support.run([support.THNEED, "convert", *arguments], check=False, cwd=tmp_path)
    assert result.returncode == 2
    assert "convert" in result.stderr
    assert not list(tmp_path.iterdir())


def test_failures_outside_the_file_are_named(tmp_path):
    model = sample(TINYGRAD, tmp_path)
    assert "missing.thneed" in refusal(tmp_path / "missing.thneed", "native")
    assert "no-such-device" in refusal(model, "openpilot", "--device", "no-such-device", status=2)
    assert "binaries" in refusal(model, "openpilot", "--binaries", env=no_device(tmp_path))
    assert "openpilot's format" in refusal(convert(model, "native"), "native", "--name-input", "0:0")
    result = try_convert(model, "native", tmp_path / "missing/out.thneed")
    assert result.returncode == 1
    assert "missing/out.thneed" in result.stderr


@pytest.mark.thorough
def test_file_can_be_converted_in_place(tmp_path):
    model = sample(TINYGRAD, tmp_path)
    for to in ("native", "openpilot"):
        assert try_convert(model, to, model).returncode == 0
        assert model.read_bytes().startswith(b"\x89THNEED") == (to == "native")
    support.assert_same_bytes(support.replay(model, SAMPLE_INPUT), expected_of(TINYGRAD))
