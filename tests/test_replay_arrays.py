"""replay with .npy arrays, as people save them."""

import io
import os
import pickle
import subprocess

import numpy as np
import pytest
import support
from apps.runner import BLOCK
from model_file import ModelFile

FRAMES = 5
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]


class Model:
    """A model that scrambles one block, and declares it to be of any type and shape."""

    def __init__(self, source, folder, dtype=None, shape=None):
        model = ModelFile.read(source)
        for port in model.header["inputs"] + model.header["outputs"]:
            port.pop("type", None)
            port.update({"type": dtype} if dtype else {}, **({"shape": shape} if shape else {}))
        self.path = model.write(folder / "typed.thneed")
        self.input, self.output = folder / "input", folder / "out.npy"

    def on(self, content):
        self.input.write_bytes(content)
        return support.replay(self.path, self.input)

    def through_pipe(self, content, *arguments):
        command = [support.REPLAY, self.path, "-", *arguments]
        return subprocess.run(command, input=content, capture_output=True, timeout=support.TIMEOUT)

    def refusal(self, content):
        """The message is the same for a file and for a pipe, and neither leaves an output."""
        self.input.write_bytes(content)
        from_file = support.run([support.REPLAY, self.path, self.input, "-o", self.output], check=False)
        from_pipe = self.through_pipe(content, "-o", self.output)
        assert (from_file.returncode, from_pipe.returncode) == (1, 1)
        assert from_file.stderr.count("\n") == 1
        assert from_file.stderr.replace(str(self.input), "standard input") == from_pipe.stderr.decode()
        assert not list(self.output.parent.glob("out.npy*"))
        return from_file.stderr


@pytest.fixture
def typed(captured, tmp_path):
    return lambda *declared: Model(captured("blocking").model, tmp_path, *declared)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def floats(*shape):
    return np.random.default_rng(1).standard_normal(shape).astype(np.float32)


def block_of(values, dtype, port_type):
    return np.resize(np.array(values, dtype), BLOCK // np.dtype(port_type).itemsize)


WAYS_TO_SAVE = {
    "plain": saved,
    "float64": lambda frames: saved(frames.astype(np.float64)),
    "big-endian": lambda frames: saved(frames.astype(">f4")),
    "Fortran order": lambda frames: saved(np.asfortranarray(frames)),
    "all three": lambda frames: saved(np.asfortranarray(frames.astype(">f8"))),
    "version 2": lambda frames: saved(frames, (2, 0)),
    "version 3": lambda frames: saved(frames, (3, 0)),
    "batch axis in each frame": lambda frames: saved(frames[:, None]),
    "batch axis first": lambda frames: saved(frames[None]),
    "flat frames": lambda frames: saved(frames.reshape(len(frames), -1)),
    "all flat": lambda frames: saved(frames.ravel()),
}


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("shape", [None, [4, 2, 32]])
@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_array_gives_the_result_of_its_raw_frames(way, shape, typed):
    model, frames = typed("float32", shape), floats(FRAMES, 4, 2, 32)
    expected = model.on(frames.tobytes())
    support.assert_same_bytes(model.on(WAYS_TO_SAVE[way](frames)), expected, BLOCK)
    support.assert_same_bytes(model.through_pipe(WAYS_TO_SAVE[way](frames), "-o", "-").stdout, expected)


@pytest.mark.parametrize("order", "CF")
def test_one_frame_needs_no_frame_axis(order, typed):
    model, frame = typed("float32"), floats(4, 2, 32)
    assert model.on(saved(np.asarray(frame, np.float64, order))) == model.on(frame.tobytes())


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
@pytest.mark.parametrize("port_type", ["uint8", "float32"])
def test_small_whole_numbers_convert_from_every_type(port_type, dtype, typed):
    model, frame = typed(port_type), block_of(range(128), dtype, port_type)
    assert model.on(saved(frame)) == model.on(frame.astype(port_type).tobytes())


@pytest.mark.parametrize("port_type", INTEGERS)
def test_integers_keep_their_whole_range(port_type, typed):
    limits = np.iinfo(port_type)
    dtype = "uint64" if port_type in ("uint32", "int64") else "int64"
    values = [max(limits.min, np.iinfo(dtype).min), min(limits.max, np.iinfo(dtype).max), 0, 1]
    model, frame = typed(port_type), block_of(values, dtype, port_type)
    assert model.on(saved(frame)) == model.on(frame.astype(port_type).tobytes())


@pytest.mark.parametrize("port_type", ["float16", "float32"])
def test_floats_round_as_in_numpy(port_type, typed):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([ties, -np.nextafter(ties, 0), halves, [np.inf, -np.inf, np.nan, -0.0, 1e-300]])
    frames = np.resize(values, (400, BLOCK // np.dtype(port_type).itemsize))
    model = typed(port_type)
    support.assert_same_bytes(model.on(saved(frames)), model.on(frames.astype(port_type).tobytes()), BLOCK)


@pytest.mark.parametrize(
    ("port_type", "dtype", "value"),
    [
        ("uint8", "int64", 300),
        ("uint8", "int8", -1),
        ("int8", "uint8", 128),
        ("int8", "int16", -129),
        ("uint8", "float32", 0.5),
        ("int32", "float64", float("nan")),
        ("int64", "uint64", 2**63),
        ("uint64", "float64", 1e30),
        ("float32", "int32", 2**24 + 1),
        ("float64", "int64", 2**53 + 1),
        ("float32", "float64", 1e39),
        ("float16", "float32", 65520),
    ],
)
def test_value_that_would_change_is_named(port_type, dtype, value, typed):
    frames = np.zeros((3, BLOCK // np.dtype(port_type).itemsize), dtype)
    frames[2, 7] = value
    message = typed(port_type).refusal(saved(frames))
    assert f"at (2, 7): {port_type} cannot hold the {dtype} value {value}\n" in message


def archive(save):
    file = io.BytesIO()
    save(file, floats(256))
    return file.getvalue()


GOOD = saved(floats(2, 256))
BAD_FILES = {
    "npz": (archive(np.savez), ".npz"),
    "compressed npz": (archive(np.savez_compressed), ".npz"),
    "old pickle": (pickle.dumps(floats(256), 2), "a pickle"),
    "new pickle": (pickle.dumps(floats(256), 5), "a pickle"),
    "objects": (saved(np.array([{}, None])), "pickled Python objects"),
    "structured": (saved(np.zeros(256, [("shape", "f4")])), "structured array"),
    "complex": (saved(np.zeros(256, np.complex64)), "complex numbers"),
    "strings": (saved(np.array(["cat"])), "strings"),
    "short data": (GOOD[:-1], "truncated: it has 2047 bytes of data, expected 2048"),
    "short Fortran data": (saved(floats(256, 2).T)[:-9], "truncated: it has 2039 bytes"),
    "short header": (GOOD[:40], "truncated: it ends inside its .npy header"),
    "two arrays": (GOOD + GOOD, "goes on after its array"),
    "future version": (GOOD[:6] + b"\4" + GOOD[7:], "version 4.0, expected 1 to 3"),
    "damaged shape": (GOOD.replace(b"(2,", b"(-,"), "no valid 'shape'"),
    "no frames": (saved(floats(0, 256)), "float32 (0, 256)"),
    "wrong size": (saved(floats(3, 255)), "256 elements for input0"),
    "frames last": (saved(floats(256, 3)), "frames along the first axis"),
    "three channels for one": (saved(floats(2, 3, 16, 16)), "256 elements for input0"),
    "bytes of floats": (saved(floats(256).view(np.uint8)), "uint8 (1024,)"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file_is_named_for_what_it_is(name, typed):
    content, phrase = BAD_FILES[name]
    assert phrase in typed("float32").refusal(content)


def test_known_shape_catches_another_layout(typed):
    assert "the shape (8, 8, 4) for input0" in typed("float32", [8, 8, 4]).refusal(saved(floats(4, 8, 8)))


def test_unknown_type_takes_the_arrays_own_bytes(typed):
    model, frames = typed(), floats(FRAMES, 256)
    assert model.on(saved(frames.astype(">f4"))) == model.on(frames.tobytes())
    assert "the type of input0 is unknown" in model.refusal(saved(frames.astype(np.float64)))
    assert "1024 bytes for input0" in model.refusal(saved(frames.astype(np.float16)))


@pytest.mark.parametrize("start", [b"\x93NUMP", b"PK\3\4", b"\x80\4\x95" + bytes(8) + b"\x8c"])
def test_raw_frames_may_start_like_a_signature(start, typed, captured):
    frame = start.ljust(BLOCK, b"x")
    assert typed().on(frame) == captured("blocking").run([frame]).output


@pytest.mark.parametrize(
    ("declared", "dtype", "shape"),
    [((), "uint8", (BLOCK,)), (("int16",), "int16", (512,)), (("float32", [8, 8, 4]), "float32", (8, 8, 4))],
)
def test_output_array_has_the_ports_type_and_shape(declared, dtype, shape, typed):
    model, frames = typed(*declared), support.random_bytes(12 * BLOCK, seed=1)
    assert model.through_pipe(frames, "-o", model.output).returncode == 0
    array = np.load(model.output)
    assert (array.dtype, array.shape) == (dtype, (12, *shape))
    assert array.tobytes() == model.on(frames)


def test_array_goes_into_a_pipe_only_with_a_known_length(typed):
    model, frames = typed("float32"), floats(FRAMES, 256)
    os.mkfifo(model.output)
    with open(os.open(model.output, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert b"expected --frames N" in model.through_pipe(frames.tobytes(), "-o", model.output).stderr
        assert model.through_pipe(saved(frames), "-o", model.output).returncode == 0
        assert np.load(io.BytesIO(reader.read())).tobytes() == model.on(frames.tobytes())
