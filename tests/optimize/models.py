"""Builds small models without an app, optimizes them, and compares the two through replay.

For example:

    model = Model("kernel void scale(global float *y, global const float *x, float by) { ... }")
    x, y = model.input(np.float32, 64), model.scratch(np.float32, 64)
    model.launch("scale", 64, y, x, np.float32(2))
    model.output(y)
    result = check(model, tmp_path, "--only", "bake")
    assert result.changes("bake") == 1
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import support
from drivers.moves import OCLGRIND, only
from model_file import ModelFile

PASSES = ["kernels", "tile", "dead", "fold", "merge", "fuse", "widen", "bake", "local", "memory", "submit"]
UNSEEN_FRAMES = 24

# OpenCL's constants
IMAGE_2D, RGBA = 0x10F1, 0x10B5
CHANNEL_TYPES = {"uint8": 0x10DA, "uint32": 0x10DC, "float16": 0x10DD, "float32": 0x10DE}

NULL = {"null": True}


def local_memory(size):
    return {"local": size}


def sampler(normalized=0, addressing=0x1131, filtering=0x1140):
    """By default the nearest pixel, clamped to the edge."""
    return {"sampler": [normalized, addressing, filtering]}


def random_values(dtype, count, seed):
    """Normal floats, or integers over their whole range."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return random.standard_normal(count).astype(dtype)
    return np.frombuffer(random.bytes(count * dtype.itemsize), dtype).copy()


@dataclass(frozen=True)
class View:
    index: int
    dtype: np.dtype
    count: int

    @property
    def size(self):
        return self.count * self.dtype.itemsize


class Model:
    """Commands run in the order in which they are added. Counts and starts are in elements of a view's type.

    Set `stage` or `phase` to put the commands that follow there. Anything else can be edited in `header`.
    """

    def __init__(self, source=None, options=""):
        lists = ("blobs", "programs", "allocations", "views", "rotations", "inputs", "outputs", "commands")
        self.header = {"data_size": 0, "stages": 1, "phases": 1} | {name: [] for name in lists}
        self.file = ModelFile(self.header, b"")
        self.stage, self.phase = 0, None
        if source:
            self.program(source, options)

    def append(self, key, entry):
        self.header[key].append(entry)
        return len(self.header[key]) - 1

    def program(self, source, options="", linked_with=()):
        """Launches use the latest program unless they name another."""
        units = [
            {"kind": "source", "blob": self.file.add_blob(text.encode())} for text in (source, *linked_with)
        ]
        if linked_with:
            return self.append(
                "programs", {"units": [unit | {"options": options} for unit in units], "linked": True}
            )
        return self.append("programs", {"units": units, "options": options})

    def allocate(self, role, dtype, count, data=None, image=None, **keys):
        """`image` is the (width, height) of an RGBA image."""
        size = count * np.dtype(dtype).itemsize
        content = {} if data is None else {"blob": self.file.add_blob(data.tobytes())}
        layout = {}
        if image:
            channels = {"channel_order": RGBA, "channel_type": CHANNEL_TYPES[np.dtype(dtype).name]}
            layout = {"image": {"type": IMAGE_2D, "extent": list(image), **channels}}
        ranges = [{"size": size, "role": role, **content}]
        allocation = self.append("allocations", {"size": size, "ranges": ranges, **layout, **keys})
        index = self.append("views", {"allocation": allocation, "size": size, **layout})
        return View(index, np.dtype(dtype), count)

    def scratch(self, dtype, count, **keys):
        return self.allocate("scratch", dtype, count, **keys)

    def weights(self, array, **keys):
        return self.allocate("weights", array.dtype, array.size, array, **keys)

    def state(self, array, **keys):
        return self.allocate("state", array.dtype, array.size, array, **keys)

    def view(self, parent, start, count):
        """A sub-buffer. Drivers want it to start at a multiple of 128 bytes."""
        whole, width = self.header["views"][parent.index], parent.dtype.itemsize
        entry = whole | {"offset": whole.get("offset", 0) + start * width, "size": count * width}
        return View(self.append("views", entry), parent.dtype, count)

    def rotate(self, *views):
        self.append("rotations", [self.header["views"][view.index]["allocation"] for view in views])

    def command(self, op, **keys):
        self.header["stages"] = self.stage + 1
        if self.phase is not None:
            self.header["phases"] = max(self.header["phases"], self.phase + 1)
            keys["phase"] = self.phase
        return self.append("commands", {"op": op, "stage": self.stage, **keys})

    def region(self, view, start=0, count=None):
        if image := self.header["views"][view.index].get("image"):
            return {"view": view.index, "extent": image["extent"]}
        width = view.dtype.itemsize
        extent = (count or view.count - start) * width
        return {"view": view.index, "origin": [start * width], "extent": [extent]}

    def port(self, key, dtype, count, **keys):
        name, dtype = f"{key[:-1]}{len(self.header[key])}", np.dtype(dtype)
        entry = {
            "name": name,
            "size": count * dtype.itemsize,
            "type": dtype.name,
        }
        return self.append(key, entry | ({"stage": self.stage} if self.stage else {}) | keys)

    def upload(self, view, start=0, count=None, **keys):
        """Adds an input that is written into `view`."""
        port = self.port("inputs", view.dtype, count or view.count - start, **keys)
        self.command("write", target=self.region(view, start, count), input=port)
        return view

    def input(self, dtype, count, **keys):
        return self.upload(self.scratch(dtype, count, **keys))

    def scalar_input(self, dtype):
        """Gives an argument for launches."""
        return {"input": self.port("inputs", dtype, 1)}

    def output(self, view, start=0, count=None, **keys):
        port = self.port("outputs", view.dtype, count or view.count - start, **keys)
        self.command("read", source=self.region(view, start, count), output=port)
        return view

    def copy(self, target, source, count=None, target_start=0, source_start=0):
        source = self.region(source, source_start, count)
        self.command("copy", source=source, target=self.region(target, target_start, count))

    def fill(self, view, value, start=0, count=None):
        pattern = np.asarray(value, view.dtype).tobytes().hex()
        self.command("fill", target=self.region(view, start, count), pattern=pattern)

    def launch(self, kernel, size, *arguments, local=None, offset=None, program=None):
        """An argument is a View, a NumPy value (an array for a struct), a 32-bit int, or a header entry."""
        sizes = {"global": size, "local": local, "offset": offset}
        self.command(
            "launch",
            program=len(self.header["programs"]) - 1 if program is None else program,
            kernel=kernel,
            arguments=[argument_entry(argument) for argument in arguments],
            **{key: np.atleast_1d(value).tolist() for key, value in sizes.items() if value is not None},
        )

    def save(self, path, recorded=3):
        """Records that many frames, as a capture would, with the outputs that replay gives."""
        self.header.pop("frames", None)
        self.file.write(path)
        if recorded and self.header["stages"] == 1:
            frames = random_frames(path, recorded, seed=1)
            self.header["frames"] = [
                {
                    "inputs": [self.file.add_blob(values.tobytes()) for values in inputs],
                    "outputs": [self.file.add_blob(values.tobytes()) for values in outputs],
                }
                for inputs, outputs in zip(frames, run_frames(path, frames), strict=True)
            ]
        return self.file.write(path)


def argument_entry(argument):
    if isinstance(argument, View):
        return {"view": argument.index}
    if isinstance(argument, dict):
        return argument
    return {"scalar": (np.int32(argument) if isinstance(argument, int) else argument).tobytes().hex()}


def port_layout(port):
    dtype = np.dtype(port.get("type", "uint8"))
    return dtype, port["size"] // dtype.itemsize


def random_frames(path, count=UNSEEN_FRAMES, seed=2):
    """frames[frame][input] is an array, into which a test may plant its rare values."""
    ports = support.read_header(path)["inputs"]
    return [
        [random_values(*port_layout(port), seed=[seed, frame, index]) for index, port in enumerate(ports)]
        for frame in range(count)
    ]


def run_frames(path, frames, env=None, is_quiet=False):
    """Gives results[frame][output] as arrays, optional ones too. `is_quiet`: no driver may complain."""
    header, arguments = support.read_header(path), []
    for index, port in enumerate(header["inputs"]):
        file = path.with_suffix(f".input{index}")
        file.write_bytes(b"".join(frame[index].tobytes() for frame in frames))
        arguments.append(f"{port['name']}={file}")
    files = [path.with_suffix(f".output{index}") for index in range(len(header["outputs"]))]
    for port, file in zip(header["outputs"], files, strict=True):
        arguments += ["-o", f"{port['name']}={file}"]
    log = support.run([support.REPLAY, path, *arguments, "--frames", len(frames)], env).stderr
    assert not is_quiet or all(line.startswith("replay: ") for line in log.splitlines()), log
    columns = [
        np.fromfile(file, port_layout(port)[0]).reshape(len(frames), -1)
        for port, file in zip(header["outputs"], files, strict=True)
    ]
    return list(zip(*columns, strict=True))


@dataclass
class Optimized:
    original: Path
    path: Path
    report: dict
    stderr: str

    @property
    def header(self):
        return support.read_header(self.path)

    @property
    def launches(self):
        return [command for command in self.header["commands"] if command["op"] == "launch"]

    def changes(self, name):
        """How many changes of that pass are in the result."""
        entries = [entry for entry in self.report["passes"] if entry["name"] == name]
        return sum(entry["changes"] for entry in entries if entry["kept"])

    def assert_same_results(self, frames=None, env=None, is_quiet=False):
        """Gives the results, so that a test can show that its rare value did what it was planted for."""
        frames = frames or random_frames(self.original)
        expected = run_frames(self.original, frames, env)
        actual = run_frames(self.path, frames, env, is_quiet)
        ports = self.header["outputs"]
        for frame, outputs in enumerate(zip(actual, expected, strict=True)):
            for port, new, old in zip(ports, *outputs, strict=True):
                bits = f"u{old.itemsize}"
                wrong = np.flatnonzero(new.view(bits) != old.view(bits))
                assert not wrong.size, (
                    f"frame {frame}, {port['name']}: {wrong.size} of {old.size} values differ, "
                    f"first at {wrong[0]}: {new[wrong[0]]}, expected {old[wrong[0]]}"
                )
        return expected

    def assert_nothing_refuted(self):
        """The optimizer's own check drops what a pass got wrong, which would hide a faulty proof."""
        lines = self.stderr.splitlines()
        assert not [line for line in lines if "does not build" in line or "other bytes" in line]

    def assert_clean_on_oclgrind(self, frames=None):
        self.assert_same_results(frames or random_frames(self.original, 2), only(OCLGRIND), is_quiet=True)


def optimize(model, *options, output=None, env=None, ignore_timing=True):
    """Optimizes the model at that path, by default with no regard to timing, so that tests are repeatable."""
    output = output or model.with_name(f"{model.stem}-optimized.thneed")
    flags = [
        "--json",
        "--verbose",
        *(["--ignore-timing", "--budget", support.TIMEOUT] if ignore_timing else []),
    ]
    result = support.run([support.THNEED, "optimize", model, "-o", output, *flags, *options], env)
    # pytest shows this when the test fails.
    print(result.stderr, end="")
    return Optimized(model, output, json.loads(result.stdout), result.stderr)


def check(model, directory, *options, plant=None, **keys):
    """Saves a Model, optimizes it, and compares the two on unseen frames, which `plant(frames)` may edit."""
    result = optimize(model.save(directory / "model.thneed"), *options, **keys)
    frames = random_frames(result.original)
    if plant:
        plant(frames)
    result.assert_same_results(frames)
    return result
