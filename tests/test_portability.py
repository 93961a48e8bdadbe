"""Models on a device that they were not captured on: emulation, named refusals, and thneed compile."""

import numpy as np
import pytest
import support
from model_file import ModelFile

RGBA, RGB, UINT8, SHORT_565, IMAGE_2D = 0x10B5, 0x10B4, 0x10DA, 0x10D4, 0x10F1
SIZE = 256


def hand_made(source, launches, views=(), allocations=()):
    """A buffer of SIZE bytes that is written, worked on through the views, and read."""
    model = ModelFile({"blobs": [], "stages": 1, "phases": 1}, b"")
    whole = {"view": 0, "extent": [SIZE]}
    model.header |= {
        "programs": [{"units": [{"kind": "source", "blob": model.add_blob(source.encode())}]}],
        "allocations": [{"size": SIZE, "ranges": [{"size": SIZE, "role": "scratch"}]}, *allocations],
        "views": [{"allocation": 0, "size": SIZE}, *views],
        "inputs": [{"name": "x", "size": SIZE}],
        "outputs": [{"name": "y", "size": SIZE}],
        "commands": [
            {"op": "write", "target": whole, "input": 0},
            *({"op": "launch", "program": 0} | launch for launch in launches),
            {"op": "read", "source": whole, "output": 0},
        ],
    }
    return model


def image_view(width, height, pitch):
    image = {
        "type": IMAGE_2D,
        "channel_order": RGBA,
        "channel_type": UINT8,
        "extent": [width, height],
        "row_pitch": pitch,
    }
    return {"allocation": 0, "size": pitch * height, "image": image}


ALIASING = """
kernel void swap_halves(read_only image2d_t from, write_only image2d_t to, global uchar *bytes) {
    int x = get_global_id(0);
    write_imageui(to, (int2)(x, 3), read_imageui(from, (int2)(x, 0)) / 2);
    bytes[64 + x] = 7;
}
kernel void bump(global uchar *bytes) { bytes[get_global_id(0)] += 1; }
"""


@pytest.mark.parametrize("precompiled", [False, True])
def test_images_over_one_buffer_alias_it_and_each_other(precompiled, tmp_path):
    launches = [
        {"kernel": "bump", "global": [SIZE], "arguments": [{"view": 0}]},
        {"kernel": "swap_halves", "global": [4], "arguments": [{"view": 1}, {"view": 2}, {"view": 0}]},
        {"kernel": "bump", "global": [SIZE], "arguments": [{"view": 0}]},
    ]
    model = hand_made(ALIASING, launches, [image_view(4, 8, 32), image_view(16, 4, 64)]).write(
        tmp_path / "m.thneed"
    )
    if precompiled:
        support.run([support.THNEED, "compile", model, "--strip", "-o", model])
    frames = support.write_frames(tmp_path / "frames.bin", SIZE, 3, seed=1)
    expected = np.fromfile(frames, np.uint8).reshape(3, SIZE) + 1
    expected[:, 192:208] = expected[:, :16] // 2
    expected[:, 64:68] = 7
    support.assert_same_bytes(support.replay(model, frames), (expected + 1).tobytes(), SIZE)


NOTHING = "kernel void nothing(global uchar *bytes, local uchar *room) { room[0] = bytes[0]; }"
LAUNCH = {"kernel": "nothing", "global": [1], "arguments": [{"view": 0}, {"local": 4}]}
ODD_IMAGE = {
    "size": 8,
    "image": {"type": IMAGE_2D, "channel_order": RGB, "channel_type": SHORT_565, "extent": [2, 2]},
    "ranges": [{"size": 8, "role": "scratch"}],
}
NEEDS_EXTENSION = "#pragma OPENCL EXTENSION cl_acme_warp : enable\nkernel void nothing(warp_t w) {}"


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (hand_made(NEEDS_EXTENSION, [LAUNCH]), "the extension cl_acme_warp"),
        (hand_made(NOTHING, [LAUNCH], allocations=[ODD_IMAGE]), "format CL_RGB, CL_UNORM_SHORT_565"),
        (
            hand_made(NOTHING, [LAUNCH | {"global": [1 << 20], "local": [1 << 20]}]),
            "(nothing): its work-group has 1048576",
        ),
        (
            hand_made(NOTHING, [LAUNCH | {"arguments": [{"view": 0}, {"local": 1 << 30}]}]),
            "bytes of local memory",
        ),
    ],
    ids=["extension", "format", "work_group", "local_memory"],
)
def test_what_the_device_lacks_is_named_before_any_frame(model, cause, tmp_path):
    frames = support.write_frames(tmp_path / "frames.bin", SIZE, 1, seed=1)
    result = support.run([support.REPLAY, model.write(tmp_path / "m.thneed"), frames], check=False)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "frame 0" not in result.stderr


@pytest.fixture
def foreign(captured, tmp_path):
    model = ModelFile.read(captured("ping_pong").model)
    model.header["targets"][0]["device"] = "Abacus"
    return model.write(tmp_path / "foreign.thneed")


def compile_model(model, *options):
    result = model.with_name("compiled.thneed")
    assert "warning" not in support.run([support.THNEED, "compile", model, "-o", result, *options]).stderr
    return result, support.read_header(result)


def test_compile_adds_binaries_and_keeps_the_rest(foreign, captured):
    compiled, header = compile_model(foreign)
    assert [[binary["target"] for binary in program["binaries"]] for program in header["programs"]] == [
        [0, 1]
    ]
    assert header["targets"][0]["device"] == "Abacus"
    assert header["programs"][0]["units"] and header["frames"]
    app = captured("ping_pong")
    frames = app.save(app.random_frames())
    assert "from source" in support.run([support.REPLAY, foreign, frames]).stderr
    assert support.run([support.REPLAY, compiled, frames]).stderr == ""
    app.assert_replays(model=compiled)
    assert compile_model(compiled)[1]["targets"] == header["targets"]


@pytest.mark.parametrize(
    ("option", "left"),
    [
        ("--strip-sources", (0, 2, 3)),
        ("--strip-other-binaries", (1, 1, 3)),
        ("--strip-frames", (1, 2, 0)),
        ("--strip", (0, 1, 0)),
    ],
)
def test_compile_strips(option, left, foreign, captured):
    compiled, header = compile_model(foreign, option)
    (program,) = header["programs"]
    assert (len(program["units"]), len(program["binaries"]), len(header["frames"])) == left
    captured("ping_pong").assert_replays(model=compiled)


def test_foreign_binary_without_source_is_refused_by_name_and_nothing_is_lost(foreign):
    model = ModelFile.read(foreign)
    model.header["programs"][0]["units"] = []
    before = model.write(foreign).read_bytes()
    result = support.run([support.THNEED, "compile", foreign, "-o", foreign], check=False)
    assert result.returncode == 1
    assert "no source, and its binary is for Abacus" in result.stderr
    assert [path.read_bytes() for path in foreign.parent.iterdir()] == [before]
