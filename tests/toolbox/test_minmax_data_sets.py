"""thneed minmax: raw frames, arrays, folders and HDF5 files."""

import os
import subprocess

import h5py
import numpy as np
import pytest
import support
from optimize.models import Model
from toolbox.calibration import (
    assert_row,
    copier,
    minmax,
    normal,
    peak_megabytes,
    refusal,
    rows,
    save,
    save_array,
)

RECORDS = normal(12, 2, 3)
OTHERS = normal(12, 6, seed=1)


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    return save(copier(np.float32, "float", 6, shape=[2, 3]), tmp_path_factory.mktemp("single"))


@pytest.fixture(scope="module")
def difference(tmp_path_factory):
    """0:0 is left - right + bias, so it shows how the records of two sets were paired."""
    model = Model("""
    kernel void subtract(global float *y, global float *a, global float *b, global float *c) {
        y[get_global_id(0)] = a[get_global_id(0)] - b[get_global_id(0)] + c[0];
    }""")
    left, right = (model.upload(model.scratch(np.float32, 6), name=name) for name in ("left", "right"))
    zero = model.file.add_blob(bytes(4))
    bias = model.upload(model.scratch(np.float32, 1), name="bias", optional=True, initial=zero)
    model.launch("subtract", 6, y := model.scratch(np.float32, 6), left, right, bias)
    model.output(y)
    return save(model, tmp_path_factory.mktemp("difference"))


DIFFERENCES = RECORDS.reshape(12, 6) - OTHERS


def save_raw(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(array.tobytes())
    return path


def save_hdf5(path, datasets, file_options=None, **options):
    with h5py.File(path, "w", **(file_options or {})) as file:
        for name, data in datasets.items():
            file.create_dataset(name, data=data, **options)
    return path


def through_pipe(path, call, *words):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as writer:
        return call(*words, stdin=writer.stdout)


FILES = {
    "raw": lambda path: save_raw(path, RECORDS),
    "npy": lambda path: save_array(path, RECORDS),
    "converted npy": lambda path: save_array(path, np.asfortranarray(RECORDS.astype(">f8"))),
    "hdf5": lambda path: save_hdf5(path, {"images": RECORDS}),
}


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("kind", FILES)
def test_file_is_told_by_its_content(kind, single, tmp_path):
    path = FILES[kind](tmp_path / "set.npy").rename(tmp_path / "a:b.data")
    assert_row(rows(single, path)["0:0"], RECORDS)
    with path.open() as file:
        assert_row(rows(single, "-", "--frames", 5, stdin=file)["0:0"], RECORDS[:5])


@pytest.mark.parametrize("kind", ["raw", "npy", "converted npy"])
def test_pipe_with_fewer_records_than_jobs(kind, single, tmp_path):
    found = through_pipe(FILES[kind](tmp_path / "set.npy"), rows, single, "-", "--jobs", 16)
    assert_row(found["0:0"], RECORDS)


def test_hdf5_in_a_pipe_is_refused_but_not_frames_that_start_like_it(single, tmp_path):
    assert "HDF5 in a pipe" in through_pipe(FILES["hdf5"](tmp_path / "set"), refusal, single, "-")
    records = np.frombuffer(b"\x89HDF\r\n\x1a" + RECORDS.tobytes()[7:], np.float32).reshape(12, 6)
    assert_row(through_pipe(save_raw(tmp_path / "raw", records), rows, single, "-")["0:0"], records)


def test_pipe_that_ends_within_a_record(single, tmp_path):
    path = save_raw(tmp_path / "set", RECORDS.ravel()[:-1])
    assert "284 bytes" in through_pipe(path, refusal, single, "-", "--jobs", 3)


def test_empty_sets_are_errors(single, tmp_path):
    (tmp_path / "folder/inner").mkdir(parents=True)
    assert "has no data" in refusal(single, tmp_path / "folder")
    assert "0 bytes" in refusal(single, save_raw(tmp_path / "raw", RECORDS[:0]))
    assert "0 bytes" in through_pipe(tmp_path / "raw", refusal, single, "-")
    assert "(0, 2, 3)" in refusal(single, save_array(tmp_path / "set.npy", RECORDS[:0]))
    assert "is empty" in refusal(single, save_hdf5(tmp_path / "set.h5", {"x": RECORDS[:0]}))
    assert "is empty" in refusal(single, save_hdf5(tmp_path / "set.h5", {"x": h5py.Empty("f")}))
    assert "datasets are: none" in refusal(single, save_hdf5(tmp_path / "set.h5", {}))
    assert "No such file" in refusal(single, tmp_path / "missing")


@pytest.mark.thorough
def test_packed_and_named_files(difference, tmp_path):
    packed = save_raw(tmp_path / "packed", np.hstack([RECORDS.reshape(12, 6), OTHERS]))
    assert_row(rows(difference, packed)["0:0"], DIFFERENCES)
    left, right = save_array(tmp_path / "left.npy", RECORDS), save_raw(tmp_path / "right", OTHERS)
    bias = save_raw(tmp_path / "bias", np.float32(5))
    assert_row(rows(difference, left, f"right={right}", f"bias={bias}", "-j3")["0:0"], DIFFERENCES + 5)
    assert "no data for left" in refusal(difference, f"right={right}")
    assert "has 11 frames, expected 12" in refusal(difference, f"left={left}", save_raw(right, OTHERS[1:]))


def test_folder_is_read_in_natural_order(difference, tmp_path):
    names = ["0", "2", "9", "010", "11", "a2/7", "a2/b/1", "a10", "b01", "b1", "b1x", "c" + "9" * 30]
    for name, record in zip(names, RECORDS, strict=True):
        save_raw(tmp_path / "left" / name, record)
    right = save_array(tmp_path / "right.npy", OTHERS)
    found = rows(difference, f"left={tmp_path / 'left'}", f"right={right}", "-p", "0,25,50,75")
    assert_row(found["0:0"], DIFFERENCES, [0, 25, 50, 75])


def test_folder_of_files_of_any_kind_and_length(single, tmp_path):
    save_raw(tmp_path / "1.bin", RECORDS[:3])
    save_array(tmp_path / "2.npy", RECORDS[3])
    save_array(tmp_path / "3.npy", RECORDS[4:8].astype(np.float64))
    save_hdf5(tmp_path / "4.h5", {"x": RECORDS[8:]})
    assert_row(rows(single, tmp_path)["0:0"], RECORDS)
    assert_row(rows(single, tmp_path, "--frames", 5)["0:0"], RECORDS[:5])


def test_folder_with_more_files_than_descriptors(single, tmp_path):
    records = normal(300, 6)
    for index, record in enumerate(records):
        save_hdf5(tmp_path / f"{index}.h5", {"x": record})
    result = support.run(["prlimit", "--nofile=100", support.THNEED, "minmax", single, tmp_path])
    assert "over 300 records" in result.stdout


def test_hidden_files_and_documents_are_left_out_aloud(single, tmp_path):
    save_raw(tmp_path / "frames", RECORDS)
    strays = [".DS_Store", "README", "labels.csv"]
    for name in [*strays, ".git/object"]:
        save_raw(tmp_path / name, RECORDS[0])
    result = minmax(single, tmp_path)
    assert "over 12 records" in result.stdout
    assert all(str(tmp_path / name) in result.stderr for name in [*strays, ".git"])


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda path: path.touch(), "has 0 bytes"),
        (lambda path: path.write_text("not frames"), "has 10 bytes"),
        (os.mkfifo, "is a pipe or a device"),
        (lambda path: path.symlink_to("missing"), "No such file"),
        (lambda path: path.symlink_to("."), "leads back"),
    ],
    ids=["empty", "stray", "fifo", "dangling", "loop"],
)
def test_anything_else_in_a_folder_is_an_error(make, problem, single, tmp_path):
    save_raw(tmp_path / "frames", RECORDS)
    make(tmp_path / "odd")
    message = refusal(single, tmp_path)
    assert problem in message
    assert str(tmp_path / "odd") in message


LAYOUTS = {
    "compressed": (
        RECORDS,
        {"chunks": (5, 1, 2), "compression": "gzip", "shuffle": True, "fletcher32": True},
    ),
    "user block": (RECORDS, {"file_options": {"userblock_size": 2048}}),
    "latest format": (RECORDS, {"file_options": {"libver": "latest"}, "maxshape": (None, 2, 3)}),
    "flat": (RECORDS.ravel(), {"chunks": (7,)}),
    "batch axes": (RECORDS.reshape(1, 12, 1, 2, 3), {}),
    "one frame": (RECORDS[0], {}),
    "bool": (RECORDS > 0, {}),
    **{dtype: (RECORDS.astype(dtype), {}) for dtype in ("<f2", ">f2", ">f4", "<f8", ">f8")},
    **{dtype: ((RECORDS * 30).astype(dtype), {}) for dtype in ("i1", ">i2", "<i4", ">i8")},
    **{dtype: (np.abs(RECORDS * 90).astype(dtype), {}) for dtype in ("u1", ">u2", ">u4", "<u8")},
}


@pytest.mark.sampled(one_in=7)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_hdf5_layouts_and_types(layout, single, tmp_path):
    array, options = LAYOUTS[layout]
    found = rows(single, save_hdf5(tmp_path / "set", {"a/b": array}, **options))
    assert_row(found["0:0"], array.astype(np.float32).reshape(-1, 6))


def test_hdf5_scalar(tmp_path):
    model = save(copier(np.float32, "float", 1), tmp_path)
    assert_row(rows(model, save_hdf5(tmp_path / "set", {"x": 2.5}))["0:0"], np.float32([[2.5]]))


@pytest.mark.parametrize(
    "options", [{}, {"chunks": (7, 999), "compression": "gzip"}], ids=["plain", "chunked"]
)
def test_hdf5_in_many_blocks(options, tmp_path):
    model, records = save(copier(np.float32, "float", 5000), tmp_path), normal(101, 5000)
    found = rows(model, save_hdf5(tmp_path / "set", {"x": records}, **options), "-j3", "-p10,50")
    assert_row(found["0:0"], records, [10, 50])


def test_hdf5_dataset_by_name_or_path(single, tmp_path):
    path = save_hdf5(tmp_path / "set.h5", {"input0": RECORDS, "labels": np.arange(12), "test/input0": OTHERS})
    assert_row(rows(single, path)["0:0"], RECORDS)
    for word in (f"{path}:/test/input0", f"{path}:test/", f"input0={path}:/test"):
        assert_row(rows(single, word)["0:0"], OTHERS)
    assert "datasets are: /input0, /labels, /test/input0" in refusal(single, f"{path}:/train")
    assert "is not an HDF5 file" in refusal(single, f"{save_raw(tmp_path / 'raw', RECORDS)}:/x")


def test_hdf5_in_a_folder_whose_name_looks_like_a_port(single, tmp_path, monkeypatch):
    (tmp_path / "split=train").mkdir()
    save_hdf5(tmp_path / "split=train/d.h5", {"data": RECORDS, "other": OTHERS})
    monkeypatch.chdir(tmp_path)
    for word in ("split=train/d.h5:/data", "input0=split=train/d.h5:/data"):
        assert_row(rows(single, word)["0:0"], RECORDS)


@pytest.mark.parametrize("names", [("a", "b"), ("a/input0", "b/input0")])
def test_hdf5_dataset_is_never_guessed(names, single, tmp_path):
    path = save_hdf5(tmp_path / "set.h5", dict.fromkeys(names, RECORDS))
    assert f"input0=FILE:/PATH; its datasets are: /{names[0]}, /{names[1]}" in refusal(single, path)


def test_hdf5_for_several_inputs(difference, tmp_path):
    path = save_hdf5(tmp_path / "set.h5", {"right": OTHERS, "left": RECORDS, "bias": np.float32([5])})
    assert_row(rows(difference, path)["0:0"], DIFFERENCES)
    assert f"add bias={path}" in minmax(difference, path).stderr
    assert_row(rows(difference, path, f"bias={path}")["0:0"], DIFFERENCES + 5)
    assert_row(rows(difference, f"left={path}:/right", f"right={path}:/left")["0:0"], -DIFFERENCES)
    assert "one dataset for 2 inputs" in refusal(difference, f"{path}:/left")
    assert "no single dataset called right" in refusal(difference, save_hdf5(path, {"left": RECORDS}))
    uneven = save_hdf5(path, {"left": RECORDS, "right": OTHERS[1:]})
    assert "/right has 11 frames, expected 12 as in /left" in refusal(difference, uneven)


def test_folder_of_hdf5_shards_with_a_group(difference, tmp_path):
    for index, part in enumerate((slice(0, 5), slice(5, 12))):
        datasets = {"val/left": RECORDS[part], "val/right": OTHERS[part], "left": OTHERS[part]}
        save_hdf5(tmp_path / f"{index}.h5", datasets)
    assert_row(rows(difference, f"{tmp_path}:/val")["0:0"], DIFFERENCES)


@pytest.mark.parametrize(
    ("array", "options", "problem"),
    [
        (np.array([b"text"] * 6), {}, "its elements are strings"),
        (RECORDS.astype(np.complex64), {}, "complex numbers"),
        (RECORDS.astype(np.longdouble), {}, "floats of an unusual format"),
        (RECORDS.reshape(12, 3, 2), {}, "it is float32 (12, 3, 2)"),
        (
            np.where(np.arange(72) == 45, 2**24 + 1, 0).reshape(12, 2, 3),
            {},
            "at (7, 1, 0): float32 cannot hold",
        ),
        (RECORDS, {"compression": "lzf"}, "needs filter 32000 (lzf)"),
    ],
    ids=["strings", "complex", "long double", "shape", "value", "filter"],
)
def test_hdf5_that_does_not_fit(array, options, problem, single, tmp_path):
    path = save_hdf5(tmp_path / "set.h5", {"x": array}, **options)
    message = refusal(single, path, env={"HDF5_PLUGIN_PATH": tmp_path})
    assert f"{path}:/x: " in message
    assert problem in message


def test_damaged_hdf5_gives_one_line_from_any_job(tmp_path):
    model, records = save(copier(np.float32, "float", 1 << 16), tmp_path), normal(20, 1 << 16)
    path = save_hdf5(tmp_path / "set.h5", {"x": records}, chunks=(1, 1 << 16), fletcher32=True)
    whole = path.read_bytes()
    path.write_bytes(whole.replace(records[13, :4].tobytes(), bytes(16)))
    for jobs in (1, 8):
        assert "frames 13 to 13: cannot read them" in refusal(model, path, "--jobs", jobs)
    path.write_bytes(whole[:5000])
    assert "truncated" in refusal(model, path)


@pytest.mark.sampled(one_in=2)
@pytest.mark.skipif(bool(support.SANITIZER), reason="the sanitizer keeps freed memory")
@pytest.mark.parametrize("kind", ["raw", "hdf5"])
def test_memory_does_not_grow_with_the_set(kind, tmp_path):
    count = 1 << 18
    model = save(copier(np.float32, "float", count), tmp_path)

    def peak_with(records):
        path = tmp_path / "set"
        if kind == "raw":
            path.touch()
            os.truncate(path, records * count * 4)
        else:
            with h5py.File(path, "w") as file:
                file.create_dataset("x", (records, count), np.float32, chunks=(2, count))
        return peak_megabytes(records, model, path)

    assert peak_with(4) + 200 > peak_with(1000)
