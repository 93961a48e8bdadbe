from pathlib import Path

import numpy as np
import pytest
import support
from model_file import ModelFile
from openpilot.files import OpenpilotFile
from optimize.models import Model, random_values, run_frames
from toolbox.chains import (
    COUNT,
    NO_CLANG,
    SOURCE,
    WEIGHTS,
    as_json,
    chain,
    chain_tensors,
    no_device,
    thneed,
    with_hashes,
)


@pytest.fixture
def model(tmp_path):
    return chain().save(tmp_path / "model.thneed")


@pytest.fixture
def frames(tmp_path):
    values = random_values(np.float32, 3 * COUNT, 7).reshape(3, COUNT)
    np.save(tmp_path / "input.npy", values)
    return values


def extract(model, *words, **keys):
    folder = model.parent / "parts"
    listed = [Path(file["path"]) for file in as_json("extract", model, *words, "-o", folder, **keys)["files"]]
    assert sorted(listed) == sorted(folder.iterdir())
    return {path.name: path for path in listed}


def test_stored_parts_need_no_device(model, tmp_path):
    files = extract(with_hashes(model), env=no_device(tmp_path))
    file = ModelFile.read(model)
    assert files.keys() == {"program0.cl", "program0_binary0.bin", "weights3.bin", "weights4.bin"}
    assert files["program0.cl"].read_text() == SOURCE
    assert files["program0_binary0.bin"].read_bytes() == file.blob(
        file.header["programs"][0]["binaries"][0]["blob"]
    )
    assert files["weights4.bin"].read_bytes() == WEIGHTS[1].tobytes()


def test_arrays_have_the_signatures_types(model):
    files = extract(model, "--weights", "--recorded", "--npy")
    np.testing.assert_array_equal(np.load(files["weights3.npy"]), WEIGHTS[0], strict=True)
    x = np.load(files["frame1_in0_input0.npy"])
    np.testing.assert_array_equal(
        np.load(files["frame1_out0_output0.npy"]), chain_tensors(x)[-1], strict=True
    )


def test_weights_of_a_file_with_a_foreign_binary(tmp_path):
    file = OpenpilotFile.empty()
    file.launch("foreign", COUNT, file.output(4 * COUNT), file.input(4 * COUNT), file.weights(WEIGHTS[0]))
    file.binary("foreign", b"for another GPU")
    files = extract(file.write(tmp_path / "model.thneed"), env=no_device(tmp_path))
    assert {path.read_bytes() for path in files.values()} == {b"for another GPU", WEIGHTS[0].tobytes()}


@pytest.mark.parametrize("env", [None, NO_CLANG], ids=["traced", "watched"])
def test_tensors_are_numpys_without_padding(model, frames, tmp_path, env):
    files = extract(model, tmp_path / "input.npy", "--tensor", "all", "--frame", 2, "--npy", env=env)
    names = ["launch0_0_scale.npy", "launch1_0_shift.npy", "launch2_0_relu.npy", "launch3_0_scale.npy"]
    assert list(files) == names
    for name, expected in zip(names, chain_tensors(frames[2]), strict=True):
        np.testing.assert_array_equal(np.load(files[name]), expected, strict=True)


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize("last_line", ["", 'if (x[0] == 99) printf("rare");'], ids=["quiet", "printing"])
def test_tensor_of_a_stripped_model_has_its_zeros(frames, tmp_path, last_line):
    model = Model(f"""kernel void pad(global float *y, global const float *x) {{
        y[get_global_id(0)] = get_global_id(0) % 4 ? x[get_global_id(0)] : 0;
        {last_line}
    }}""")
    x, y = model.input(np.float32, COUNT), model.scratch(np.float32, 2 * COUNT)
    model.launch("pad", COUNT, y, x)
    model.output(y, count=COUNT)
    path = model.save(tmp_path / "model.thneed")
    thneed("compile", path, "--strip", "-o", path)
    [file] = extract(path, tmp_path / "input.npy", "--tensor", 0).values()
    assert file.read_bytes() == np.where(np.arange(COUNT) % 4, frames[0], np.float32(0)).tobytes()
    assert ("in one job" in thneed("minmax", path, tmp_path / "input.npy").stderr) == bool(last_line)


def test_says_when_only_changes_could_be_seen(tmp_path):
    model = Model("""kernel void chase(global long *y, global const uchar *x) {
        y[y[1] << 40] = x[0];
    }""")
    x, y = model.input(np.uint8, 1), model.scratch(np.int64, 2)
    model.launch("chase", 1, y, x)
    model.output(y)
    words = [model.save(tmp_path / "model.thneed"), "--tensor", 0, "-o", tmp_path]
    assert "were not seen to change" in thneed("extract", *words, env=NO_CLANG).stderr


def test_one_tensor_by_its_kernel(model, frames, tmp_path):
    files = extract(model, tmp_path / "input.npy", "--tensor", "shift")
    assert [path.read_bytes() for path in files.values()] == [chain_tensors(frames[0])[1].tobytes()]


@pytest.mark.thorough
def test_floats_behind_a_byte_pointer_keep_their_rows(frames, tmp_path):
    model = Model("""kernel void rows(global uchar *y, global const float *x) {
        int column = get_global_id(0), row = get_global_id(1);
        *(global float *)(y + row * 128 + column * 4) = x[row * 16 + column];
    }""")
    x, y = model.input(np.float32, COUNT), model.scratch(np.uint8, 512)
    model.launch("rows", [16, 4], y, x)
    model.output(y)
    [path] = extract(
        model.save(tmp_path / "model.thneed"), tmp_path / "input.npy", "--tensor", 0, "--npy"
    ).values()
    np.testing.assert_array_equal(np.load(path), frames[0].reshape(4, 16), strict=True)


@pytest.mark.parametrize("env", [None, NO_CLANG], ids=["traced", "watched"])
def test_range_of_launches_computes_them_on_other_input(model, frames, tmp_path, env):
    files = extract(model, tmp_path / "input.npy", "--launches", "2-3", "--tensor", 2, env=env)
    piece = files["launches2-3.thneed"]
    header = support.read_header(piece)
    assert [command["kernel"] for command in header["commands"] if "kernel" in command] == ["relu", "scale"]
    assert len(header["allocations"]) == 3
    thneed("verify", piece)
    [port] = header["inputs"]
    shifted, clipped, result = chain_tensors(frames[1])[1:]
    np.resize(shifted, port["size"] // 4).tofile(tmp_path / "shifted.bin")
    assert support.replay(piece, tmp_path / "shifted.bin") == clipped.tobytes() + result.tobytes()


def test_range_gives_each_tensor_although_its_memory_is_reused(frames, tmp_path):
    model = Model(SOURCE)
    x, pool = model.input(np.float32, COUNT), model.scratch(np.float32, 3 * COUNT)
    for start in (0, 2 * COUNT, 0):
        y = model.view(pool, start, COUNT)
        model.launch("shift", COUNT, y, x, np.float32(1))
        x = y
    model.output(x)
    path = model.save(tmp_path / "model.thneed")
    [piece] = extract(path, "--launches", "0-2").values()
    [outputs] = run_frames(piece, [[frames[0]]])
    names = [port["name"] for port in support.read_header(piece)["outputs"]]
    assert names == ["from_launch0", "from_launch1", "from_launch2"]
    np.testing.assert_array_equal(outputs, [frames[0] + 1, frames[0] + 1 + 1, frames[0] + 1 + 1 + 1])


HABITS = [
    "overlapping_sub_buffers",
    "image_ping_pong",
    "image_2d_over_buffer",
    "ping_pong",
    "changing_scalar",
    "ring_of_sub_buffers",
    "input_in_mid_frame",
    "layer_on_the_host",
    "rect_copies",
]


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize("name", HABITS)
def test_ranges_of_captured_models_verify(captured, tmp_path, name):
    path = tmp_path / "model.thneed"
    path.write_bytes(captured(name).model.read_bytes())
    last = as_json("info", path)["launch_count"] - 1
    for launches in {f"0-{last}", f"{last}-{last}"}:
        result = thneed("extract", path, "--launches", launches, "--frame", 1, "-o", tmp_path)
        assert "warning" not in result.stderr
        thneed("verify", tmp_path / f"launches{launches}.thneed")


@pytest.mark.parametrize("name", ["../../escaped", "/tmp/escaped", "..", "a" * 5000, "nul\\ \x1b[2J"])
def test_names_choose_no_path(tmp_path, name):
    model = chain()
    model.header["inputs"][0] |= {"optional": True, "initial": model.file.add_blob(bytes(4 * COUNT))}
    path = model.save(tmp_path / "model.thneed")
    model.header["inputs"][0]["name"] = model.header["outputs"][0]["name"] = name
    folder = tmp_path / "a" / "b" / "parts"
    folder.parent.mkdir(parents=True)
    before = set(tmp_path.rglob("*"))
    result = thneed("extract", model.file.write(path), "--weights", "--recorded", "-o", folder)
    written = set(tmp_path.rglob("*")) - before - {folder}
    assert len(written) == 9 and {file.parent for file in written} == {folder}
    assert "\x1b" not in result.stdout


def test_link_in_the_folder_is_not_followed(model, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "parts" / "program0.cl").symlink_to(tmp_path / "precious")
    assert "in the way" in thneed("extract", model, "-o", tmp_path / "parts", status=1).stderr
    assert (tmp_path / "precious").read_text() == "mine"


@pytest.mark.parametrize(
    "words, phrase",
    [
        (["--tensor", "9"], "no such launch as 9, expected a number below 4"),
        (["--tensor", "scale"], "launches 0 and 3 both run scale"),
        (["--tensor", "1:2"], "no buffer or image"),
        (["--tensor", "1:1"], "does not write argument 1, but argument 0"),
        (["--tensor", "0", "--frame", "3"], "no frame 3"),
        (["--launches", "3-1"], "expected FIRST-LAST"),
        (["--binaries"], "nothing of that kind"),
    ],
)
def test_mistakes_are_named_and_write_nothing(model, tmp_path, words, phrase):
    assert phrase in thneed("extract", model, *words, "-o", tmp_path / "parts", status=1).stderr
    assert not (tmp_path / "parts").exists()


@pytest.mark.parametrize(
    "words", [["a"], ["a", "b", "-o", "c"], ["a", "-o", "c", "--tensor", "0", "--frame", "x"]]
)
def test_wrong_usage(words):
    assert "see thneed extract --help" in thneed("extract", *words, status=2).stderr
