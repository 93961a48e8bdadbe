"""Tests that take the fixture `driver`, an environment. Importing them runs them on that module's drivers."""

import numpy as np
import pytest
import support
from model_file import ModelFile
from openpilot.commands import (
    SAMPLE_INPUT,
    assert_exports,
    assert_replays_quietly,
    convert,
    expected_of,
    no_device,
    run_loader,
    sample,
    sample_input_from_the_last,
)
from openpilot.files import ERAS, SNPE, TINYGRAD, OpenpilotFile

WIDTH = 16
FRAMES = 3

# The names are those by which an SNPE-era file's ports are found.
STORE = """kernel void zero_pad_image_float(global const float4 *input, write_only image1d_t output) {
    write_imagef(output, (int)get_global_id(0), input[get_global_id(0)]);
}"""
DOUBLE = """kernel void double_halves(global half *values) {
    vstore_half4(2 * vload_half4(get_global_id(0), values), get_global_id(0), values);
}"""
ADD = """const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void image2d_to_buffer_float(read_only image1d_t a, read_only image1d_t b, global float4 *output) {
    int x = get_global_id(0);
    output[x] = read_imagef(a, nearest, x) + read_imagef(b, nearest, x);
}"""


def whole_numbers(seed, *shape):
    """Halves hold them exactly."""
    return np.random.default_rng(seed).integers(-200, 200, shape).astype(np.float32)


def image_1d(file, data=None, over_buffer=True):
    """Gives the image and its buffer."""
    size = WIDTH * 8
    if not over_buffer:
        return file.add_object("image1d_t", size, data, width=WIDTH, height=1, row_pitch=size), None
    buffer = file.add_object("<image buffer>", size, data)
    image = file.add_object("image1d_t", 0, buffer_id=buffer["id"], width=WIDTH, height=0, row_pitch=size)
    return image, buffer


def file_with_1d_images(era, is_shared, directory):
    """Gives the file, its input's file, and the expected bytes."""
    file, biases, frames = OpenpilotFile.empty(era), whole_numbers(1, WIDTH * 4), whole_numbers(2, FRAMES, 64)
    x, y = (file.input(256), file.output(256)) if era == TINYGRAD else (file.buffer(256), file.buffer(256))
    hidden, its_buffer = image_1d(file, over_buffer=era == SNPE or is_shared)
    bias_image, _ = image_1d(file, biases.astype(np.float16), over_buffer=era == SNPE)
    file.launch("zero_pad_image_float", WIDTH, x, hidden, source=STORE)
    if is_shared:
        file.launch("double_halves", WIDTH, its_buffer, source=DOUBLE)
    file.launch("image2d_to_buffer_float", WIDTH, hidden, bias_image, y, source=ADD)
    frames.tofile(directory / "input.bin")
    expected = frames * (2 if is_shared else 1) + biases
    return file.write(directory / "model.thneed"), directory / "input.bin", expected.tobytes()


@pytest.mark.parametrize("era", ERAS)
def test_sample_replays(era, driver, tmp_path):
    assert_replays_quietly(sample(era, tmp_path), SAMPLE_INPUT, expected_of(era), driver)


@pytest.mark.sampled(one_in=13)
@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize(
    "command",
    [
        ["compile"],
        ["optimize", "--ignore-timing", "--only", "dead,fold,memory"],
        ["convert", "--to", "native"],
        ["convert", "--to", "openpilot"],
        ["convert", "--to", "openpilot", "--binaries"],
    ],
    ids=" ".join,
)
def test_subcommand_keeps_the_samples_bytes(command, era, driver, tmp_path):
    result = tmp_path / "result.thneed"
    support.run([support.THNEED, *command, sample(era, tmp_path), "-o", result], driver)
    assert_replays_quietly(result, SAMPLE_INPUT, expected_of(era), driver)


def test_binaries_load_without_sources(driver, tmp_path):
    expected = expected_of(TINYGRAD)
    exported = convert(sample(TINYGRAD, tmp_path), "openpilot", "--binaries", env=driver)
    support.assert_same_bytes(run_loader(exported, sample_input_from_the_last(tmp_path), driver), expected)
    support.assert_same_bytes(support.replay(exported, SAMPLE_INPUT, env=driver), expected)
    header = OpenpilotFile.read(exported).header
    assert header["programs"] == {}
    assert {binary["name"] for binary in header["binaries"]} == {
        launch["name"] for launch in header["kernels"]
    }


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize("is_shared", [False, True], ids=["alone", "shared"])
@pytest.mark.parametrize("era", ERAS)
def test_1d_buffer_images(era, is_shared, driver, tmp_path):
    model, inputs, expected = file_with_1d_images(era, is_shared, tmp_path)
    assert_replays_quietly(model, inputs, expected, driver)
    for to in ("native", "openpilot"):
        assert_replays_quietly(convert(model, to, env=driver), inputs, expected, driver)
    if era == TINYGRAD:
        assert_exports(model, inputs, expected, env=driver)


def test_images_that_share_a_buffer_are_exported_with_memory_of_their_own(driver, tmp_path):
    file, frames = OpenpilotFile.empty(), whole_numbers(4, FRAMES, 64)
    x, y, buffer = file.input(256), file.output(256), file.add_object("<image buffer>", WIDTH * 8)
    layout = {"buffer_id": buffer["id"], "width": WIDTH, "height": 1, "row_pitch": WIDTH * 8}
    stored, loaded = (file.add_object("image2d_t", WIDTH * 8, **layout) for _ in range(2))
    store, add = (text.replace("image1d_t", "image2d_t") for text in (STORE, ADD))
    store = store.replace("(int)get_global_id(0)", "(int2)(get_global_id(0), 0)")
    add = add.replace("nearest, x", "nearest, (int2)(x, 0)")
    file.launch("zero_pad_image_float", WIDTH, x, stored, source=store)
    file.launch("double_halves", WIDTH, buffer, source=DOUBLE)
    file.launch("image2d_to_buffer_float", WIDTH, stored, loaded, y, source=add)
    frames.tofile(tmp_path / "input.bin")
    model = file.write(tmp_path / "model.thneed")
    assert_exports(model, tmp_path / "input.bin", (4 * frames).tobytes(), env=driver)


def file_with_binary(content):
    file, weights = OpenpilotFile.empty(SNPE), whole_numbers(3, 5000)
    x, y = file.buffer(64), file.buffer(64)
    image, _ = image_1d(file)
    file.launch("zero_pad_image_float", WIDTH, x, image)
    file.launch("convolve", WIDTH, image, file.weights(weights))
    file.launch("image2d_to_buffer_float", WIDTH, image, y)
    for launch in file.header["kernels"]:
        file.binary(launch["name"], content + launch["name"].encode())
    return file, weights.tobytes()


@pytest.mark.parametrize("start", [b"", b"\x7fELF\x01\x01\x01"], ids=["unknown", "elf"])
def test_foreign_binaries_convert_and_say_why_they_cannot_run(start, driver, tmp_path):
    file, weights = file_with_binary(start + support.random_bytes(3000, seed=1))
    model = file.write(tmp_path / "model.thneed")
    native = convert(model, "native", env=no_device(tmp_path))
    content = ModelFile.read(native)
    assert weights in [content.blob(index) for index in range(len(content.header["blobs"]))]
    back = convert(native, "openpilot", env=driver)
    assert OpenpilotFile.read(back).blobs.endswith(weights + b"".join(file.binary_blobs))

    inputs, output = support.write_frames(tmp_path / "input.bin", 64, 1, seed=1), tmp_path / "output.bin"
    for path in (model, native, back):
        result = support.run([support.REPLAY, path, inputs, "-o", output], driver, check=False)
        assert result.returncode == 1, result.stderr
        assert "binary" in result.stderr
        assert "no source" in result.stderr
        assert not output.exists()


def test_source_stands_in_for_a_foreign_binary(driver, tmp_path):
    file = OpenpilotFile.sample(TINYGRAD)
    file.binary("scale_add", support.random_bytes(3000, seed=1))
    actual = support.replay(file.write(tmp_path / "model.thneed"), SAMPLE_INPUT, env=driver)
    support.assert_same_bytes(actual, expected_of(TINYGRAD))
