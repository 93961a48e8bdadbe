"""Made the files in version1/, which must never be made again: they stand for the files that users have.

It leaves alone those that exist. RELEASE is the build folder of commit 9d4db7d, after make test-programs:

    PYTHONPATH=tests python3 tests/compatibility/make_version1.py RELEASE

Binaries are Oclgrind's, which are small and tied to no CPU. All arithmetic is on integers.
The expected outputs are the app's, or NumPy's.
"""

import functools
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import support
from apps.runner import habit
from compatibility.fixtures import FOLDER
from drivers.moves import OCLGRIND, installed, only
from model_file import ModelFile
from openpilot.files import OpenpilotFile
from optimize.models import NULL, Model, local_memory, sampler
from varied_model import expected_outputs, varied_model

RELEASE = Path(sys.argv[1]).resolve()
FRAMES = 7
HABITS = (
    "compile_and_link ring_and_ping_pong slice_fed_back constant_parameter_upload rect_copies "
    "image_copies_and_fills several_views_of_one_buffer intermediate_language"
)
ADD = (
    "kernel void add(global uchar *y, global const uchar *x, uchar k) "
    "{ int i = get_global_id(0); y[i] = x[i] + k; }"
)
TYPES = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"


def release(*arguments, driver=OCLGRIND):
    support.run([RELEASE / "thneed", *arguments], only(driver) if driver else None)


def random_frames(size):
    return np.random.default_rng(2).integers(0, 256, (FRAMES, size), np.uint8)


def rewritten(model, folder):
    """By the release's writer."""
    release("convert", model.file.write(folder / "draft"), "--to", "native", "-o", folder / "model")
    return folder / "model"


def capture(name, folder):
    app = habit(name, folder, only(installed("intel") if name == "intermediate_language" else OCLGRIND))
    app.run(app.random_frames(), {"LD_PRELOAD": RELEASE / "libcapture.so", "THNEED_OUTPUT": app.model})
    return app


def captured(name, folder):
    app, frames = capture(name, folder), random_frames(habit(name, folder).frame_size)
    return app.model, frames, app.run([frame.tobytes() for frame in frames]).output


def small(folder):
    model, frames = Model(ADD), random_frames(8)
    x, y = model.input(np.uint8, 8), model.scratch(np.uint8, 8)
    model.launch("add", 8, y, x, np.uint8(2))
    model.output(y)
    model.save(folder / "recorded", recorded=1)
    return rewritten(model, folder), frames, frames + 2


def binary_only(folder):
    path, *rest = small(folder)
    release("compile", path, "--strip", "-o", path)
    return path, *rest


def unknown_target(folder):
    """No driver takes this binary, so the source beside it is built."""
    file, frames = OpenpilotFile.empty(), random_frames(8)
    file.launch("add", 8, file.output(8), file.input(8), np.uint8(3), source=ADD)
    file.binary("add", b"for some other driver" * 8)
    release("convert", file.write(folder / "draft"), "--to", "native", "-o", folder / "model")
    return folder / "model", frames, frames + 3


def arguments(folder):
    """Every kind of argument, in two stages. The objects and the targets are there to be loaded only."""
    model, frames = Model(), random_frames(17)
    model.append(
        "programs", {"units": [{"kind": "object", "blob": model.file.add_blob(b"object")}], "linked": True}
    )
    model.header["targets"] = [
        {"platform": "none", "device": "none", "driver": submission, "submission": submission}
        for submission in ("gated", "command_buffer", "branches")
    ]
    model.header |= {"app": "arguments", "warnings": ["it has a host step"]}
    model.program(
        """kernel void sum(global uchar *y, read_only image2d_t x, sampler_t clamped, local uchar *shared,
                           global uchar *absent, uchar k) {
            int i = get_global_id(0);
            shared[get_local_id(0)] = read_imageui(x, clamped, (int2)(i, 0)).y;
            barrier(CLK_LOCAL_MEM_FENCE);
            y[i] = shared[1 - get_local_id(0)] + k + (absent ? 0 : STEP);
        }""",
        "-DSTEP=5",
    )
    x, y = model.input(np.uint8, 16, image=(4, 1), access="read"), model.scratch(np.uint8, 6, access="write")
    model.fill(y, 9)
    model.output(y, optional=True, shape=[2, 3])
    model.stage = 1
    k = model.scalar_input(np.uint8)
    model.launch("sum", 4, y, x, sampler(), local_memory(2), NULL, k, local=2, offset=2)
    model.output(y)
    expected = np.full((FRAMES, 12), 9, np.uint8)
    expected[:, 8:] = frames[:, [13, 9, 13, 13]] + frames[:, 16:] + 5
    return rewritten(model, folder), frames, expected


def layouts(folder):
    """Bytes pass through every type of image and of port, and join weights and state in one buffer."""
    model, frames = Model(), random_frames(16)
    last = model.input(np.uint8, 16)
    for kind, extent in enumerate([[2, 2], [1, 2, 2], [2, 1, 2], [4], [2, 2]], start=0x10F1):
        image = model.scratch(np.uint8, 16, image=(2, 2))
        model.header["views"][image.index]["image"] |= {"type": kind, "extent": extent}
        model.copy(image, last)
        last = model.scratch(np.uint8, 16)
        model.copy(last, image)
    for name in TYPES.split():
        model.output(last, count=8)
        model.header["outputs"][-1]["type"] = name
    mixed, weights = model.scratch(np.uint8, 160), np.arange(128, dtype=np.uint8)
    model.header["allocations"][-1]["ranges"] = [
        {"size": 128, "role": "weights", "blob": model.file.add_blob(weights.tobytes())},
        {"offset": 128, "size": 32, "role": "state"},
    ]
    model.output(mixed)
    rows = model.view(mixed, 128, 32)
    model.copy(rows, last, 16)
    previous = np.vstack([np.zeros(16, np.uint8), frames[:-1]])
    parts = [np.tile(frames[:, :8], len(TYPES.split())), np.tile(weights, (FRAMES, 1)), previous, 0 * frames]
    return rewritten(model, folder), frames, np.hstack(parts)


def image_over_buffer(folder):
    source = """kernel void pick(global uchar *y, read_only image2d_t x) {
        y[get_global_id(0)] = read_imageui(x, (int2)(1, get_global_id(0))).x; }"""
    model, frames = Model(source), random_frames(512)
    x, y = model.input(np.uint8, 512), model.scratch(np.uint8, 2)
    image = model.view(x, 0, 512)
    layout = {
        "type": 0x10F1,
        "channel_order": 0x10B5,
        "channel_type": 0x10DA,
        "extent": [2, 2],
        "row_pitch": 256,
    }
    model.header["views"][image.index]["image"] = layout
    model.launch("pick", 2, y, image)
    model.output(y)
    return rewritten(model, folder), frames, frames[:, [4, 260]]


def optimized(thneed, folder):
    """Two chains side by side, which become branches in pooled memory."""
    model, frames = Model(ADD), random_frames(64)
    x = model.input(np.uint8, 64)
    chains = [[x, *(model.scratch(np.uint8, 64) for _ in range(3))] for _ in range(2)]
    for k, chain in enumerate(chains, start=1):
        for source, target in zip(chain, chain[1:], strict=False):
            model.launch("add", 64, target, source, np.uint8(k))
    for chain in chains:
        model.output(chain[-1])
    path = folder / "model"
    flags = ["--ignore-timing", "--budget", support.TIMEOUT, "--only", "memory,submit"]
    support.run([thneed, "optimize", model.save(folder / "draft"), "-o", path, *flags])
    support.run([thneed, "compile", path, "--strip-other-binaries", "-o", path], only(OCLGRIND))
    return path, frames, np.hstack([frames + 3, frames + 6])


def later_keys(folder):
    """What later builds add to version 1."""
    path, *rest = optimized(support.THNEED, folder)
    support.run([support.THNEED, "edit", path, "--type", "0:1=int8", "-o", path], only(OCLGRIND))
    return path, *rest


def later_capture(folder):
    app, frames = habit("ping_pong", folder, only(OCLGRIND)), random_frames(1024)
    app.capture()
    return app.model, frames, app.run([frame.tobytes() for frame in frames]).output


def generated_frames(folder):
    return later_capture(folder)


def state_from_data(folder):
    path, *rest = later_capture(folder)
    file = ModelFile.read(path)
    file.header["state_origin"] = "data"
    return file.write(path), *rest


def entries_and_numbers(folder):
    frames = random_frames(8)
    return varied_model().file.write(folder / "model"), frames, expected_outputs(frames)


def aliases(folder):
    path, *rest = entries_and_numbers(folder)
    header = support.read_header(path)
    names = f"--name={header['inputs'][0]['name']}=picture", f"--name={header['entries'][0]}=detector"
    support.run([support.THNEED, "edit", path, *names, "-o", path])
    return path, *rest


def device_version(folder):
    return later_capture(folder)


def machine_code(folder):
    """A layer whose weights are packed, and then one on the general path."""
    model = Model(
        """kernel void layer(global float *y, global const float *x, global const float *w) {
            float v = 0;
            for (int k = 0; k < 8; k++) v += x[k] * w[get_global_id(0) * 8 + k];
            y[get_global_id(0)] = v;
        }
        kernel void pick(global float *z, global const float *y) { z[0] = y[(uint)y[0] % 20]; }"""
    )
    weights = np.arange(160, dtype=np.float32).reshape(20, 8) % 7
    x, y, z = model.input(np.float32, 8), model.scratch(np.float32, 20), model.scratch(np.float32, 1)
    model.launch("layer", 20, y, x, model.weights(weights))
    model.launch("pick", 1, z, y)
    model.output(z)
    frames = np.arange(32, dtype=np.float32).reshape(4, 8) % 11
    expected = np.array([row[int(row[0]) % 20] for row in frames @ weights.T], np.float32)
    path, rest = model.save(folder / "model.thneed"), (frames, expected)
    support.run(
        [
            support.THNEED,
            "compile",
            path,
            "--target",
            "cpu",
            "--isa",
            "avx2,avx512,neon",
            "--strip",
            "-o",
            path,
        ]
    )
    return path, *rest


def main():
    makers = {name: functools.partial(captured, name) for name in HABITS.split()}
    for make in (
        small,
        binary_only,
        unknown_target,
        arguments,
        layouts,
        image_over_buffer,
        later_keys,
        later_capture,
        generated_frames,
        state_from_data,
        entries_and_numbers,
        machine_code,
        aliases,
        device_version,
    ):
        makers[make.__name__] = make
    makers["optimized"] = functools.partial(optimized, RELEASE / "thneed")
    FOLDER.mkdir(exist_ok=True)
    # Binaries name the folder that they were built in.
    os.chdir("/")
    for name, make in makers.items():
        target = FOLDER / f"{name}.thneed"
        if target.exists():
            continue
        with tempfile.TemporaryDirectory() as folder:
            model, frames, expected = make(Path(folder))
            shutil.copy(model, target)
        frames.tofile(target.with_suffix(".input"))
        target.with_suffix(".expected").write_bytes(
            expected if isinstance(expected, bytes) else expected.tobytes()
        )


if __name__ == "__main__":
    main()
