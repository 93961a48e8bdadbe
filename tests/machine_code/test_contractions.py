"""Launches that are lifted to statements: what is recognized, and that nothing else is taken for it."""

import json
import os
import re

import numpy as np
import pytest
import support
from machine_code.native import NO_DRIVER, assert_same_results, check, compile_for_cpu
from machine_code.random_nets import RandomNet
from optimize import models
from optimize.models import Model, random_frames, random_values, run_frames

SETS = [[], ["--isa", "avx2"]] if os.uname().machine == "x86_64" else [[]]
SIDE, CHANNELS = 26, 32
COUNT = CHANNELS * SIDE * SIDE
CONVOLUTION = """
kernel void convolve(global float *out, global const float *in, global const float *w,
                     global const float *bias)
{
    int i = get_global_id(0), c = i / (SIDE * SIDE), y = i / SIDE % SIDE, x = i % SIDE;
    float v = 0;
    for (int k = 0; k < CHANNELS; k++)
        for (int sy = y - 1; sy <= y + 1; sy++)
            for (int sx = x - 1; sx <= x + 1; sx++) {
                float e = sy >= 0 && sy < SIDE && sx >= 0 && sx < SIDE ? in[(k * SIDE + sy) * SIDE + sx] : 0;
                STEP;
                v = fma(e, w[((c * CHANNELS + k) * 3 + sy - y + 1) * 3 + sx - x + 1], v);
            }
    out[i] = v + bias[c];
}
kernel void rectify(global float *out, global const float *in)
{
    out[get_global_id(0)] = fmax(in[get_global_id(0)], 0);
}
kernel void learn(global float *w, global const float *in)
{
    if (in[0] == 1234)
        w[get_global_id(0)] += 1;
}
"""
STAGED_PRODUCT = """
kernel void multiply(global float *out, global const float *a, global const float *b)
{
    local float left[8][8], right[8][8];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float v = 0;
    for (int start = 0; start < 56; start += 8) {
        left[y][x] = a[row * 56 + start + x];
        right[y][x] = b[(start + y) * 40 + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++)
            v += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * 40 + column] = v;
}
"""


def convolutions(step="", weights=None, bias=None, learns=False):
    """Two of them, with a rectifier between."""
    model = Model(CONVOLUTION.replace("STEP", step), f"-DSIDE={SIDE} -DCHANNELS={CHANNELS}")
    weights = model.weights(
        random_values(np.float32, 9 * CHANNELS**2, 1) / 16 if weights is None else weights
    )
    bias = model.weights(random_values(np.float32, CHANNELS, 2) if bias is None else bias)
    x, y, z = (
        model.input(np.float32, COUNT),
        model.scratch(np.float32, COUNT),
        model.scratch(np.float32, COUNT),
    )
    if learns:
        model.launch("learn", 64, weights, x)
    model.launch("convolve", COUNT, y, x, weights, bias)
    model.launch("rectify", COUNT, z, y)
    model.launch("convolve", COUNT, y, z, weights, bias)
    model.output(y)
    return model


def launches(folder):
    profile = support.run(
        [support.THNEED, "profile", folder / "native.thneed", "-n", "1", "--json"], NO_DRIVER
    )
    return [command for command in json.loads(profile.stdout)["commands"] if "compiled_as" in command]


def notes(folder):
    return [launch["compiled_as"] for launch in launches(folder)]


@pytest.fixture
def compiled(made_once):
    return made_once("compiled convolutions", lambda folder: check(convolutions(), folder))


@pytest.mark.sampled(one_in=8)
@pytest.mark.parametrize("seed", range(int(os.environ.get("THNEED_TEST_NETS", "48"))))
def test_random_net(seed, tmp_path):
    check(RandomNet(seed).build(), tmp_path, "--strip", *SETS[seed // 8 % len(SETS)])
    assert any(not note.startswith("general") for note in notes(tmp_path))


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize("seed", range(100, 112))
def test_random_net_as_opencl(seed, tmp_path):
    model = RandomNet(seed).build()
    model.weights(np.zeros(1 << 16, np.float32))
    models.check(model, tmp_path, "--only", "tile")


def test_profile_says_what_was_found(compiled):
    first, rectifier, second = launches(compiled)
    assert first["compiled_as"] == "convolution 676x32x288, done in launch 1"
    assert (rectifier["compiled_as"], second["compiled_as"]) == ("element-wise", "convolution 676x32x288")
    assert second["operations"] == COUNT * (2 * 288 + 1)
    assert rectifier["operations"] > second["operations"] and second["gigaflops"] > 0
    table = support.run([support.THNEED, "profile", compiled / "native.thneed", "-n", "1"], NO_DRIVER).stdout
    assert "GFLOP/s" in table and "convolution 676x32x288" in table


def test_product_through_local_memory(tmp_path):
    model = Model(STAGED_PRODUCT)
    a, b, product = (
        model.input(np.float32, 24 * 56),
        model.input(np.float32, 56 * 40),
        model.scratch(np.float32, 960),
    )
    model.launch("multiply", (40, 24), product, a, b, local=(8, 8))
    model.output(product)
    check(model, tmp_path)
    assert notes(tmp_path) == ["matrix product 40x24x56"]


def test_attention_within_one_buffer(tmp_path):
    model = Model(
        """kernel void score(global float *out, global const float *both) {
            int j = get_global_id(0), i = get_global_id(1), head = get_global_id(2);
            float v = 0;
            for (int k = 0; k < 12; k++)
                v += both[(i * 6 + head) * 12 + k] * both[(j * 6 + head) * 12 + k];
            out[(head * 20 + i) * 20 + j] = v;
        }"""
    )
    both, scores = model.input(np.float32, 20 * 6 * 12), model.scratch(np.float32, 1200)
    model.launch("score", (20, 20, 3), scores, both)
    model.output(scores)
    check(model, tmp_path)
    assert notes(tmp_path) == ["attention product 3 of 20x20x12"]


def test_activations_that_branch_on_their_data(tmp_path):
    formulas = ["erf(x)", "tanh(x)", "floor(x)", "round(x)", "x > 0 ? x : slope[i % 4] * (exp(x) - 1)"]
    model = Model(
        "".join(
            f"""kernel void k{index}(global float *out, global const float *in, global const float *slope) {{
                int i = get_global_id(0); float x = in[i]; out[i] = {formula}; }}"""
            for index, formula in enumerate(formulas)
        )
    )
    x, slope = model.input(np.float32, 500), model.weights(random_values(np.float32, 4, 1))
    for index in range(len(formulas)):
        model.launch(f"k{index}", 500, y := model.scratch(np.float32, 500), x, slope)
        model.output(y)

    def plant_extremes(frames):
        frames[0][0][:8] = [0, -0.0, 1e-40, 0.5, -2.5, 1e30, np.inf, -np.inf]
        frames[1][0][:] *= 4

    check(model, tmp_path, plant=plant_extremes)
    assert notes(tmp_path) == ["element-wise"] * len(formulas)


def test_quick_exponentials_within_a_tolerance(tmp_path):
    model = Model("kernel void k(global float4 *x) { int i = get_global_id(0); x[i] = exp(-x[i] * x[i]); }")
    model.launch("k", 64, x := model.input(np.float32, 256))
    model.output(x)
    native, result = compile_for_cpu(model.save(tmp_path / "model.thneed"), "--tolerance", "1e-6")
    assert "within" in result.stderr
    values = np.array([*np.linspace(0, 9, 253), 11, np.inf, np.nan], np.float32)
    np.testing.assert_allclose(run_frames(native, [[values]])[0][0], np.exp(-values * values), 1e-5)


def test_concatenated_windows(tmp_path):
    net = RandomNet(1)
    source = net.tensor(16, 12, 12)
    net.model.upload(source.view)
    net.model.output(net.concatenation(source).view)
    net.model.program("".join(net.sources))
    check(net.model, tmp_path)
    assert {note for note in notes(tmp_path) if "done in" not in note} <= {
        "depthwise convolution 16 of 144x1x9",
        "convolution 2304x1x9",
    }


def plant_rare(frames):
    frames[5][0][[0, 3 * SIDE + 3]] = 1234


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("if (i == 3 * SIDE + 3 && k == 0 && e == 1234) e = 0", "not a few boxes"),
        ("if (e == 1234) e = w[as_uint(v) % 8]", "its data decides"),
    ],
    ids=["one element on rare data", "a rare address"],
)
def test_what_only_looks_like_a_convolution(step, reason, tmp_path):
    check(convolutions(step), tmp_path, plant=plant_rare)
    assert re.fullmatch(f"general: .*{reason}.*", notes(tmp_path)[0])


def test_the_proof_covers_what_the_guess_did_not_see(tmp_path):
    """One element in the middle has the others' shape, but another weight."""
    model = convolutions()
    model.program(
        CONVOLUTION.replace("STEP", "").replace("bias[c]", "bias[c + (i == 5 * SIDE * SIDE + 99)]"),
        f"-DSIDE={SIDE} -DCHANNELS={CHANNELS}",
    )
    model.header["commands"][1]["program"] = 1
    check(model, tmp_path)
    assert notes(tmp_path)[0].startswith("general")


def test_weights_that_a_rare_input_changes_are_not_packed(tmp_path):
    check(convolutions(learns=True), tmp_path, "--strip", plant=plant_rare)


def test_padding_times_an_infinite_weight_is_no_number(tmp_path):
    weights = random_values(np.float32, 9 * CHANNELS**2, 1)
    weights[0] = np.inf
    model = convolutions(weights=weights)
    model.header["commands"][-3:-1] = []
    original = model.save(tmp_path / "model.thneed", recorded=0)
    frames = random_frames(original, 1)
    (expected,), (actual,) = (
        run_frames(path, frames)[0] for path in (original, compile_for_cpu(original)[0])
    )
    assert np.isnan(expected[0])
    np.testing.assert_array_equal(actual, expected)


def test_padding_keeps_the_sign_of_a_zero(tmp_path):
    """The products underflow to -0, and one with the padding's +0 then makes that +0."""

    def plant_tiny(frames):
        frames[0][0][:] = -1e-30

    model = convolutions(
        weights=np.full(9 * CHANNELS**2, 1e-30, np.float32), bias=np.full(CHANNELS, -0.0, np.float32)
    )
    model.header["commands"][-3:-1] = []
    check(model, tmp_path, plant=plant_tiny)


def test_winograd_within_a_tolerance(tmp_path):
    original = convolutions().save(tmp_path / "model.thneed")
    native, _ = compile_for_cpu(original, "--tolerance", "2e-3")
    assert notes(tmp_path)[-1].endswith("by Winograd's 4x4")
    frames = random_frames(original, 3)
    np.testing.assert_allclose(
        run_frames(native, frames, NO_DRIVER), run_frames(original, frames), 1e-4, 1e-4
    )
    compile_for_cpu(original, "--tolerance", "1e-9")
    assert "Winograd" not in notes(tmp_path)[-1]
    assert_same_results(original, native)


@pytest.mark.sampled(one_in=8)
@pytest.mark.parametrize("seed", range(200, 224))
def test_random_net_within_a_tolerance(seed, tmp_path):
    net = RandomNet(seed)
    net.look_up = net.convolution
    original = net.build().save(tmp_path / "model.thneed")
    native, _ = compile_for_cpu(original, "--strip", "--tolerance", "1e-3")
    frames = random_frames(original, 2)
    for expected, actual in zip(
        run_frames(original, frames), run_frames(native, frames, NO_DRIVER), strict=True
    ):
        np.testing.assert_allclose(np.concatenate(actual), np.concatenate(expected), 2e-3, 2e-3)


def test_tools_see_each_launchs_own_tensors(compiled, tmp_path):
    support.run([support.THNEED, "diff", compiled / "model.thneed", compiled / "native.thneed"])


def test_stripping_leaves_one_copy_of_the_weights_and_says_what_is_gone(compiled, tmp_path):
    native, _ = compile_for_cpu(compiled / "model.thneed", "--strip")
    assert_same_results(compiled / "model.thneed", native)
    assert not [
        part
        for memory in support.read_header(native)["allocations"]
        for part in memory["ranges"]
        if "blob" in part
    ]
    for words in (
        ["extract", native, "--weights", "-o", tmp_path / "out"],
        ["diff", compiled / "model.thneed", native],
    ):
        assert "strip" in support.run([support.THNEED, *words], check=False).stderr


def test_a_new_weight_does_not_leave_the_old_in_the_machine_code(compiled, tmp_path):
    np.save(tmp_path / "bias.npy", np.ones(CHANNELS, np.float32))
    edited = {name: tmp_path / name for name in ("model.thneed", "native.thneed")}
    for name, path in edited.items():
        support.run(
            [support.THNEED, "edit", compiled / name, "--weight", f"0:3={tmp_path / 'bias.npy'}", "-o", path]
        )
    frames = random_frames(compiled / "model.thneed", 1)
    np.testing.assert_array_equal(*(run_frames(path, frames) for path in edited.values()))


def test_the_optimizer_writes_the_tiles_as_opencl(tmp_path):
    assert models.check(convolutions(), tmp_path, "--only", "tile").changes("tile") >= 2
