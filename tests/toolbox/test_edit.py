import numpy as np
import pytest
import support
from optimize.models import Model, optimize, random_frames, run_frames
from toolbox.chains import (
    COUNT,
    SOURCE,
    WEIGHTS,
    as_json,
    chain,
    chain_tensors,
    no_device,
    thneed,
)


@pytest.fixture
def model(tmp_path):
    return chain().save(tmp_path / "model.thneed")


def edit(model, *words, **keys):
    path = model.with_name("edited.thneed")
    thneed("edit", model, *words, "-o", path, **keys)
    return path


def results(path):
    frames = random_frames(path, 3)
    return [(inputs[0], outputs) for inputs, outputs in zip(frames, run_frames(path, frames), strict=True)]


def test_names_and_shapes_reach_replay_and_need_no_device(model, tmp_path):
    words = [
        "--name",
        "input0=image",
        "--name",
        "output0=scores",
        "--shape",
        "image=(8, 8)",
        "--shape",
        "output0=4x16",
    ]
    edited = edit(model, *words, env=no_device(tmp_path))
    x = np.arange(COUNT, dtype=np.float32)
    np.save(tmp_path / "x.npy", x.reshape(8, 8))
    support.run([support.REPLAY, edited, f"image={tmp_path}/x.npy", "-o", f"scores={tmp_path}/y.npy"])
    np.testing.assert_array_equal(
        np.load(tmp_path / "y.npy"), chain_tensors(x)[-1].reshape(1, 4, 16), strict=True
    )
    thneed("verify", edited)


def test_ports_swap_names_in_place(model):
    found = as_json("edit", model, "--name", "input0=output0", "--name", "output0=input0", "-o", model)
    assert (found["inputs"][0]["name"], found["outputs"][0]["name"]) == ("output0", "input0")
    assert support.read_header(model)["inputs"][0]["name"] == "output0"


@pytest.mark.thorough
@pytest.mark.parametrize("target", ["0:0", "output0"])
def test_type_reaches_minmax(tmp_path, target):
    model = Model("""typedef struct { int a, b; } pair;
        kernel void twice(global pair *y, global const int *x) {
            y[get_global_id(0)] = (pair){x[get_global_id(0)], -x[get_global_id(0)]};
        }""")
    x, y = model.input(np.int32, COUNT), model.scratch(np.int32, 2 * COUNT)
    model.launch("twice", COUNT, y, x)
    model.output(y, type="unknown")
    path = model.save(tmp_path / "model.thneed", recorded=0)
    np.arange(COUNT, dtype=np.int32).tofile(tmp_path / "x.bin")
    assert as_json("minmax", path, tmp_path / "x.bin")["tensors"][0]["min"] is None
    [row] = as_json("minmax", edit(path, "--type", f"{target}=int32"), tmp_path / "x.bin")["tensors"]
    assert (row["type"], row["min"], row["max"]) == ("int32", 1 - COUNT, COUNT - 1)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "second, types, expected",
    [
        ("words", ["1:0=float32"], ["float32"]),
        ("words", ["0:0=int32"], ["int32"]),
        ("words", ["0:0=int32", "1:0=float32"], ["int32", "float32"]),
        ("floats", [], ["float32"]),
    ],
)
def test_types_outlast_the_fusing_of_launches(tmp_path, second, types, expected):
    model = Model("""
        kernel void first(global uint *y, global const uint *x) {
            y[get_global_id(0)] = x[get_global_id(0)] >> 9;
        }
        kernel void words(global uint *y) { y[get_global_id(0)] |= 0x3f800000; }
        kernel void floats(global float *y) { y[get_global_id(0)] = as_int(y[get_global_id(0)]); }""")
    x, y = model.input(np.uint32, COUNT), model.scratch(np.uint32, COUNT)
    model.launch("first", COUNT, y, x)
    model.launch(second, COUNT, y)
    model.output(y, type="unknown")
    path = model.save(tmp_path / "model.thneed", recorded=0)
    path = edit(path, *(f"--type={word}" for word in types)) if types else path
    np.arange(COUNT, dtype=np.uint32).tofile(tmp_path / "x.bin")
    found = as_json("minmax", optimize(path, "--only", "fuse,bake,memory").path, tmp_path / "x.bin")
    assert [row["type"] for row in found["tensors"]] == expected


@pytest.mark.thorough
@pytest.mark.parametrize("last, launches", [("int32", 1), ("float32", 2)])
def test_launches_are_merged_only_if_their_types_agree(tmp_path, last, launches):
    model = Model("""kernel void half_of(global uint *y, global const uint *x, int at) {
        y[at + get_global_id(0)] = x[0];
    }""")
    x, y = model.input(np.uint32, 1), model.scratch(np.uint32, 2 * COUNT)
    for at in (0, COUNT):
        model.launch("half_of", COUNT, y, x, at)
    model.output(y)
    path = edit(model.save(tmp_path / "model.thneed"), "--type=0:0=int32", f"--type=1:0={last}")
    result = optimize(path, "--only", "merge")
    assert [launch["types"][0] for launch in result.launches] == ["int32", last][:launches]


def test_exposed_tensors_are_read_before_their_memory_is_reused(model):
    edited = edit(model, "--expose", "scaled=0", "--expose", "1:0", "--shape", "scaled=8x8")
    assert [port["name"] for port in support.read_header(edited)["outputs"]] == [
        "output0",
        "scaled",
        "launch1_0",
    ]
    for x, outputs in results(edited):
        expected = chain_tensors(x)
        np.testing.assert_array_equal(outputs, [expected[3], expected[0], expected[1]])
    thneed("verify", edited)


def test_exposed_tensor_follows_its_phases(tmp_path):
    model = Model(SOURCE)
    x, ring, y = (
        model.input(np.float32, COUNT),
        model.scratch(np.float32, 2 * COUNT),
        model.scratch(np.float32, COUNT),
    )
    halves = [model.view(ring, phase * COUNT, COUNT) for phase in range(2)]
    for model.phase, half in enumerate(halves):
        model.launch("shift", COUNT, half, x, np.float32(model.phase + 1))
    for model.phase, half in enumerate(halves):
        model.launch("shift", COUNT, y, half, np.float32(5))
    model.phase = None
    model.output(y)
    edited = edit(model.save(tmp_path / "model.thneed"), "--expose", "0")
    for frame, (x, outputs) in enumerate(results(edited)):
        np.testing.assert_array_equal(outputs[1], x + np.float32(frame % 2 + 1))


@pytest.mark.thorough
@pytest.mark.parametrize("name, form", [("weights4", "raw"), ("3:2", "float64 array")])
def test_replaced_weight_gives_numpys_results(model, tmp_path, name, form):
    new = np.linspace(-1, 1, COUNT)
    file = tmp_path / "new=weights.npy"
    if form == "raw":
        new.astype(np.float32).tofile(file)
    else:
        np.save(file, new.reshape(8, 8))
    edited = edit(model, "--weight", f"{name}={file}")
    for x, outputs in results(edited):
        np.testing.assert_array_equal(
            outputs[0], chain_tensors(x, weights=[WEIGHTS[0], new.astype(np.float32)])[3]
        )
    assert "no longer the app's" in thneed("verify", edited).stderr
    assert "no longer the app's" in thneed("diff", model, edited, status=1).stderr
    assert as_json("diff", model, edited, status=1)["first_launch"]["launch"] == 3


def test_warns_of_a_weight_without_effect_and_of_an_optimized_model(model, tmp_path):
    WEIGHTS[0].tofile(tmp_path / "same.bin")
    words = ["--weight", f"0:2={tmp_path}/same.bin", "-o", tmp_path / "edited.thneed"]
    log = thneed("edit", model, *words).stderr
    assert "change no output" in log and "optimizer" not in log
    assert "optimizer" in thneed("edit", optimize(model, "--only", "dead").path, *words).stderr


@pytest.mark.parametrize(
    "words, phrase",
    [
        (["--name", "nothing=x"], "expected one of: input0, output0"),
        (["--name", "input0=output0"], "is taken"),
        (["--expose", "output0=1"], "is taken"),
        (["--shape", "input0=3x3"], "has 64 elements of type float32"),
        (["--type", "0:9=int8"], "no buffer or image"),
        (["--weight", "0:1=short.bin"], "expected a weight"),
        (["--weight", "weights9=short.bin"], "there is no weight weights9"),
        (["--weight", "weights3=short.bin"], "has 8 bytes, expected 256"),
        (["--weight", "weights3=long.npy"], "more than the weight's 256 bytes"),
        (["--weight", "weights3=missing.bin"], "No such file"),
    ],
)
def test_mistakes_are_named_and_leave_the_model(model, tmp_path, monkeypatch, words, phrase):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.bin").write_bytes(bytes(8))
    np.save(tmp_path / "long.npy", np.zeros((2, COUNT), np.float32))
    before = model.read_bytes()
    assert phrase in thneed("edit", model, *words, "-o", model, status=1).stderr
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    "words",
    [[], ["--name", "x"], ["--name", "x=a/b"], ["--name", "x="], ["--type", "x=real"], ["--shape", "x=3y3"]],
)
def test_wrong_usage(words):
    assert "see thneed edit --help" in thneed("edit", "model", "-o", "out", *words, status=2).stderr
