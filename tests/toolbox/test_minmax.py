"""thneed minmax: which values count, and the numbers that come of them."""

import json
import os
import pty
import re
import select
import subprocess

import numpy as np
import pytest
import support
from drivers.moves import OCLGRIND, only
from optimize.models import Model, random_values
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

COUNT = 32
KERNELS = """
#define I get_global_id(0)
kernel void scale(global float *y, global const float *x, float by) { y[I] = x[I] * by; }
kernel void shift(global float *x, float by) { x[I] += by; }
kernel void add(global float *sum, global const float *x) { sum[I] += x[I]; }
kernel void split(global const float *x, global float *negated, global int *signs) {
    negated[I] = -x[I];
    signs[I] = x[I] < 0 ? -1 : 1;
}
kernel void pad(global float *y, global const float *x) { y[I / 4 * 6 + I % 4 + 1] = x[I]; }
kernel void relu(global float *y, global const float *x) { y[I] = x[I] > 0 ? x[I] : 0; }
kernel void keep_above(global float *y, global const float *x, float limit) { if (x[I] > limit) y[I] = x[I]; }
kernel void raise(global float *y, global const float *x) { if (x[I] > 50) y[I] = fmax(y[I], x[I]); }
kernel void scatter(global float *y, global const float *x, global const uchar *to) { y[to[I]] = x[I]; }
kernel void draw(write_only image2d_t image, global const float4 *x) {
    write_imagef(image, (int2)(I % 4 + 1, I / 4), x[I]);
}
struct pair { float value; char tag[4]; };
kernel void tag(global struct pair *y, global const float *x) { y[I] = (struct pair){x[I], {1, 2, 3, 4}}; }
"""
TYPES = {
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "int64": "long",
    "uint64": "ulong",
    "float16": "half",
    "float32": "float",
    "float64": "double",
}


def start():
    model = Model(KERNELS)
    return model, model.input(np.float32, COUNT)


def calibrate(model, records, directory, *options, **keys):
    return rows(save(model, directory), save_array(directory / "set.npy", records), *options, **keys)


def chain():
    model, x = start()
    reused, signs = model.scratch(np.float32, COUNT), model.scratch(np.int32, COUNT)
    model.launch("scale", COUNT, reused, x, np.float32(1000))
    model.launch("scale", COUNT // 2, reused, x, np.float32(0.5))
    model.launch("shift", COUNT // 2, reused, np.float32(3))
    model.launch("split", COUNT, x, reused, signs)
    model.output(reused)
    model.output(signs)
    return model


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize("env", [None, only(OCLGRIND)], ids=["default", "oclgrind"])
def test_reused_buffer_is_a_new_tensor_each_time(env, tmp_path):
    x = normal(9, COUNT)
    found = calibrate(chain(), x, tmp_path, env=env)
    half = x[:, : COUNT // 2] * 0.5
    signs = np.where(x < 0, -1, 1).astype(np.int32)
    expected = {"0:0": x * 1000, "1:0": half, "2:0": half + 3, "3:1": -x, "3:2": signs}
    assert list(found) == list(expected)
    assert [row["kernel"] for row in found.values()] == ["scale", "scale", "shift", "split", "split"]
    for name, values in expected.items():
        assert_row(found[name], values)


@pytest.mark.parametrize("junk", [0, 1e30, np.nan])
def test_unwritten_padding_does_not_count(junk, tmp_path):
    model, x = start()
    padded = model.scratch(np.float32, 48)
    model.fill(padded, junk)
    model.launch("pad", COUNT, padded, x)
    model.output(padded)
    records = np.abs(normal(5, COUNT)) + 1
    assert_row(calibrate(model, records, tmp_path)["0:0"], records)


def test_sub_buffer_leaves_out_its_neighbours(tmp_path):
    model, x = start()
    whole = model.scratch(np.float32, 3 * COUNT)
    model.fill(whole, -1e30)
    model.launch("scale", COUNT, model.view(whole, COUNT, COUNT), x, np.float32(2))
    model.output(whole)
    assert_row(calibrate(model, normal(4, COUNT), tmp_path)["0:0"], normal(4, COUNT) * 2)


def test_zeros_written_onto_zeros_count(tmp_path):
    model, x = start()
    model.launch("relu", COUNT, y := model.scratch(np.float32, COUNT), x)
    model.output(y)
    records = -np.abs(normal(4, COUNT))
    records[:, 0] = 5
    assert_row(calibrate(model, records, tmp_path)["0:0"], np.maximum(records, 0))


@pytest.mark.parametrize("old", [0, -1e30])
def test_scatter_counts_what_each_record_wrote(old, tmp_path):
    model, x = start()
    places, y = model.input(np.uint8, COUNT), model.scratch(np.float32, 256)
    model.fill(y, old)
    model.launch("scatter", COUNT, y, x, places)
    model.output(y)
    records = np.abs(normal(6, COUNT)) + 1
    records[2, 3] = 0
    targets = np.array([np.random.default_rng(seed).permutation(256)[:COUNT] for seed in range(6)], np.uint8)
    found = calibrate(model, records, tmp_path, f"input1={save_array(tmp_path / 'to.npy', targets)}")
    assert_row(found["0:0"], records)


def conditional(limit):
    model, x = start()
    y = model.scratch(np.float32, COUNT)
    model.fill(y, -7)
    model.launch("keep_above", COUNT, y, x, np.float32(limit))
    model.output(y)
    return model


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize(("limit", "note"), [(2, r"from \d+ records"), (100, "never written")])
def test_records_that_write_nothing_have_no_extremes(limit, note, tmp_path):
    records = normal(20, COUNT)
    written = [record[record > limit] for record in records]
    assert min(values.size for values in written) == 0
    assert_row(calibrate(conditional(limit), records, tmp_path)["0:0"], written)
    assert re.search(
        rf"^0:0 .* keep_above \({note}\)$",
        minmax(tmp_path / "model.thneed", tmp_path / "set.npy").stdout,
        re.M,
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_image_counts_only_its_written_pixels(dtype, tmp_path):
    model, x = start()
    image = model.scratch(dtype, 6 * 3 * 4, image=(6, 3))
    model.launch("draw", COUNT // 4, image, x)
    model.output(image)
    records = (np.abs(normal(5, COUNT)) + 1).astype(np.float16)
    assert_row(calibrate(model, records, tmp_path)["0:0"], records.astype(dtype))


@pytest.mark.sampled(one_in=11)
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_over_all_its_bit_patterns(dtype, tmp_path):
    count = 40003  # more than one run of the scan, and no whole number of vectors
    records = random_values(np.uint8, 3 * count * np.dtype(dtype).itemsize, 1).view(dtype).reshape(3, count)
    records[1] = np.arange(count) % 100 + 1
    records[1, -1] = 120
    with np.errstate(invalid="ignore"):
        assert_row(calibrate(copier(dtype, TYPES[dtype], count), records, tmp_path)["0:0"], records)


@pytest.mark.parametrize(("dtype", "base"), [("int64", -(2**63)), ("uint64", 2**64 - 100)])
def test_64_bit_integers_are_exact(dtype, base, tmp_path):
    records = np.array([[base + 1, base + 7], [base + 3, base + 99]], dtype)
    row = calibrate(copier(dtype, TYPES[dtype], 2), records, tmp_path, "--percentiles", "50")["0:0"]
    assert (row["min"], row["max"]) == (base + 1, base + 99)
    assert (row["min_percentiles"], row["max_percentiles"]) == ([base + 2], [base + 53])
    assert f" {base + 99} " in minmax(tmp_path / "model.thneed", tmp_path / "set.npy").stdout


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_nan_and_infinity_are_counted_apart(dtype, tmp_path):
    limits, records = np.finfo(dtype), normal(7, COUNT).astype(dtype)
    records[0, :2] = np.inf
    records[1, 5] = -np.inf
    records[2, :3] = np.nan, -np.nan, limits.max
    records[3] = np.nan
    records[4, :2] = -np.inf, limits.min
    records[5] = limits.smallest_subnormal
    assert_row(calibrate(copier(dtype, TYPES[dtype], COUNT), records, tmp_path)["0:0"], records)


def test_tensor_without_a_finite_value(tmp_path):
    records = np.array([[np.nan, np.inf], [-np.inf, np.inf]], np.float32)
    assert_row(calibrate(copier(np.float32, "float", 2), records, tmp_path)["0:0"], records)
    line = minmax(tmp_path / "model.thneed", tmp_path / "set.npy").stdout.splitlines()[4]
    assert line.split() == [
        "0:0",
        "float32",
        "2",
        *"------",
        "1",
        "3",
        *"--",
        "copy",
        "(no",
        "finite",
        "value)",
    ]


@pytest.mark.thorough
def test_unknown_type_is_listed_with_a_hint(tmp_path):
    model, x = start()
    model.launch("tag", COUNT, y := model.scratch(np.float32, 2 * COUNT), x)
    model.output(y)
    del model.header["outputs"][0]["type"]
    records = normal(3, COUNT)
    row = calibrate(model, records, tmp_path)["0:0"]
    assert (row["type"], row["bytes"]) == ("unknown", 8 * COUNT)
    assert [row[key] for key in ("elements", "min", "max", "nan")] == [None] * 4
    result = minmax(tmp_path / "model.thneed", tmp_path / "set.npy")
    assert "unknown type" in result.stdout
    assert "thneed edit --type LAUNCH:ARGUMENT=TYPE" in result.stderr


@pytest.mark.thorough
def test_launches_that_cannot_be_traced_are_said_to_be_watched(tmp_path):
    model = Model(KERNELS)
    model.program(
        "void put(global float *y, float x) { y[2 * get_global_id(0)] = x; }",
        linked_with=[
            "void put(global float *y, float x);"
            "kernel void spread(global float *y, global const float *x) { put(y, x[get_global_id(0)]); }"
        ],
    )
    x, y = model.input(np.float32, COUNT), model.scratch(np.float32, 2 * COUNT)
    model.launch("spread", COUNT, y, x)
    model.output(y)
    records = np.abs(normal(4, COUNT)) + 1
    result = minmax(
        model.save(tmp_path / "model.thneed"), save_array(tmp_path / "set.npy", records), "--json"
    )
    assert "1 launch could not be traced" in result.stderr
    [row] = json.loads(result.stdout)["tensors"]
    assert not row["traced"]
    assert_row(row, records)


@pytest.fixture(scope="module")
def float_copier(tmp_path_factory):
    return save(copier(np.float32, "float", 4), tmp_path_factory.mktemp("copier"))


@pytest.mark.parametrize("count", [1, 2, 101])
def test_chosen_percentiles(count, float_copier, tmp_path):
    records, chosen = normal(count, 4), [99.9, 0, 12.5, 50, 100]
    found = rows(float_copier, save_array(tmp_path / "set.npy", records), "-p", ",".join(map(str, chosen)))
    assert_row(found["0:0"], records, chosen)


@pytest.mark.parametrize("count", [4096, 4097, 9000])
def test_many_records_leave_no_temporary_file(count, tmp_path):
    model, x = start()
    model.launch("split", COUNT, x, y := model.scratch(np.float32, COUNT), model.scratch(np.int32, COUNT))
    model.launch("shift", COUNT, y, np.float32(9))
    model.output(y)
    (spill := tmp_path / "spill").mkdir()
    records, chosen = normal(count, COUNT), list(range(101))
    found = calibrate(model, records, tmp_path, "-p", ",".join(map(str, chosen)), env={"TMPDIR": spill})
    assert_row(found["0:1"], -records, chosen)
    assert_row(found["1:0"], 9 - records, chosen)
    assert not list(spill.glob("thneed*"))


def test_only_percentiles_need_a_temporary_file(float_copier, tmp_path):
    records, env = normal(4100, 4), {"TMPDIR": tmp_path / "missing"}
    data = save_array(tmp_path / "set.npy", records)
    assert "cannot keep the records' extremes" in refusal(float_copier, data, env=env)
    assert_row(rows(float_copier, data, "--percentiles", "none", env=env)["0:0"], records, [])


def test_table(float_copier, tmp_path):
    records = np.array([[-1.5, 0, np.nan, 2], [-0.5, np.inf, 1000.125, np.inf]], np.float32)
    result = minmax(float_copier, save_array(tmp_path / "set.npy", records), "--percentiles", "50")
    assert result.stdout.splitlines() == [
        "input   type     elements   min      max  min p50  max p50  NaN  inf    scale  zero",
        "input0  float32         4  -1.5  1000.12       -1  501.062    1    2  3.92794  -128",
        "",
        "tensor  type     elements   min      max  min p50  max p50  NaN  inf    scale  zero  kernel",
        "0:0     float32         4  -1.5  1000.12       -1  501.062    1    2  3.92794  -128  copy",
        "",
        "1 tensor over 2 records",
    ]


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize("count", [1, 2, 41])
@pytest.mark.parametrize("build", [chain, lambda: conditional(1)], ids=["chain", "conditional"])
def test_output_is_the_same_for_any_number_of_jobs(build, count, tmp_path):
    words = save(build(), tmp_path), save_array(tmp_path / "set.npy", normal(count, COUNT)), "--json"
    outputs = {minmax(*words, "--jobs", jobs).stdout for jobs in (1, 2, 3, 8)}
    assert [json.loads(output)["records"] for output in outputs] == [count]


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("first", [0.0, -0.0])
def test_negative_zero_lies_below_zero(first, jobs, float_copier, tmp_path):
    records = np.array([[first] * 4, [-first] * 4] * 5, np.float32)
    row = rows(float_copier, save_array(tmp_path / "set.npy", records), "--jobs", jobs)["0:0"]
    assert [str(value) for value in (row["min"], row["max"], *row["min_percentiles"])] == ["-0.0", "0.0"] * 2


@pytest.mark.parametrize("jobs", [1, 2, 3, 8])
def test_first_bad_record_is_the_error(jobs, float_copier, tmp_path):
    records = np.ones((30, 4))
    records[17:, 2] = 1e39
    assert "at (17, 2): float32 cannot hold" in refusal(
        float_copier, save_array(tmp_path / "set.npy", records), "--jobs", jobs
    )


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("jobs", [1, 2, 3, 8])
def test_phases_are_one_row_and_follow_the_records_number(jobs, tmp_path):
    model, x = start()
    ring = model.scratch(np.float32, 3 * COUNT)
    for model.phase in range(3):
        slot = model.view(ring, model.phase * COUNT, COUNT)
        model.launch("scale", COUNT, slot, x, np.float32(4**model.phase))
    for model.phase in range(3):
        model.output(ring, model.phase * COUNT, COUNT)
        model.header["commands"][-1]["output"] = 0
    del model.header["outputs"][1:]
    records = normal(20, COUNT)
    found = calibrate(model, records, tmp_path, "--jobs", jobs)
    assert list(found) == ["0:0"]
    assert_row(found["0:0"], records * np.float32(4 ** (np.arange(20) % 3))[:, None])
    assert_row(calibrate(model, records, tmp_path, "--jobs", jobs, "--reset")["0:0"], records)


def accumulator():
    model, x = start()
    model.launch("add", COUNT, total := model.state(np.full(COUNT, 10, np.float32)), x)
    model.output(total)
    return model, []


def ping_pong():
    model, x = start()
    old, new = (model.state(np.full(COUNT, value, np.float32)) for value in (10, 0))
    model.rotate(old, new)
    model.copy(new, old)
    model.launch("add", COUNT, new, x)
    model.output(new)
    return model, []


def closed_loop():
    model, x = start()
    initial = model.file.add_blob(np.full(COUNT, 10, np.float32).tobytes())
    total = model.upload(model.scratch(np.float32, COUNT), feedback={"output": 0}, initial=initial)
    model.launch("add", COUNT, total, x)
    model.output(total)
    return model, ["--close-loop"]


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("build", [accumulator, ping_pong, closed_loop])
def test_state_runs_in_order_or_is_reset(build, tmp_path):
    (model, options), records = build(), normal(12, COUNT)
    words = save(model, tmp_path), save_array(tmp_path / "set.npy", records), *options, "--json", "--jobs"
    sums = np.cumsum(np.vstack([np.full(COUNT, 10, np.float32), records]), axis=0)[1:]
    for flags, expected in (([], sums), (["--reset"], records + 10)):
        one, many = minmax(*words, 1, *flags), minmax(*words, 3, *flags)
        assert one.stdout == many.stdout
        assert_row(json.loads(many.stdout)["tensors"][0], expected)
        assert ("run in order, in one job" in many.stderr) == (not flags)


@pytest.mark.parametrize("is_stripped", [False, True])
def test_variables_of_a_program_keep_the_records_in_order(tmp_path, is_stripped):
    source = f"""global float sums[{COUNT}];
        kernel void add(global float *y, global const float *x) {{
            y[get_global_id(0)] = sums[get_global_id(0)] += x[get_global_id(0)];
        }}"""
    model, records = Model(source, "-cl-std=CL2.0"), normal(200, COUNT)
    x, y = model.input(np.float32, COUNT), model.scratch(np.float32, COUNT)
    model.launch("add", COUNT, y, x)
    model.output(y)
    path = save(model, tmp_path)
    if is_stripped:
        support.run([support.THNEED, "compile", path, "--strip", "-o", path])
    result = minmax(path, save_array(tmp_path / "set.npy", records), "--json", "-j4")
    assert "in one job" in result.stderr
    assert_row(json.loads(result.stdout)["tensors"][0], np.cumsum(records, axis=0))


def test_weights_that_rare_data_change_are_state(tmp_path):
    model, x = start()
    peaks, y = model.weights(np.zeros(COUNT, np.float32)), model.scratch(np.float32, COUNT)
    model.launch("raise", COUNT, peaks, x)
    model.launch("scale", COUNT, y, peaks, np.float32(1))
    model.output(y)
    records = normal(40, COUNT)
    records[3, 0] = 60
    rare = np.where(records > 50, records, np.float32(0))
    assert_row(calibrate(model, records, tmp_path, "-j4", "-p30")["1:0"], np.maximum.accumulate(rare), [30])
    assert_row(calibrate(model, records, tmp_path, "-j4", "-p30", "--reset")["1:0"], rare, [30])


@pytest.mark.thorough
@pytest.mark.skipif(bool(support.SANITIZER), reason="the sanitizer keeps freed memory")
def test_jobs_share_weights(tmp_path):
    model = Model("""kernel void sum(global float *y, global const float *x, global const float *weights) {
        float total = 0;
        for (int page = 0; page < 512; page++) total += weights[(get_global_id(0) * 512 + page) * 1024];
        y[get_global_id(0)] = total * x[get_global_id(0)];
    }""")
    x, y = model.input(np.float32, COUNT), model.scratch(np.float32, COUNT)
    model.launch("sum", COUNT, y, x, model.weights(np.ones(COUNT * 512 * 1024, np.float32)))
    model.output(y)
    words = save(model, tmp_path), save_array(tmp_path / "set.npy", normal(200, COUNT))
    assert peak_megabytes(200, *words, "-j1") + 200 > peak_megabytes(200, *words, "-j16")


def test_progress_is_shown_on_a_terminal(float_copier):
    screen, terminal = pty.openpty()
    command = [support.THNEED, "minmax", float_copier, "-", "--jobs=1"]
    shown, count = b"", 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(command, env=support.environment({"THNEED_PROGRESS": None}), **pipes) as process:
        os.close(terminal)
        while not re.search(rb"\r[^\r]*\d+ records", shown):
            assert count < support.TIMEOUT
            os.write(process.stdin.fileno(), bytes(16))
            count += 1
            if select.select([screen], [], [], 0.1)[0]:
                shown += os.read(screen, 4096)
        assert process.communicate()[0].endswith(f"over {count} records\n".encode())
    os.close(screen)


@pytest.mark.thorough
def test_captured_app_agrees_with_its_replay(tmp_path):
    images = support.ROOT / "samples/model_runner/data/images.bin"
    app = [support.BUILD / "model_runner", images, tmp_path / "app.bin"]
    model = support.capture(app, tmp_path / "model.thneed").model
    scores = np.frombuffer(support.replay(model, images), np.float32).reshape(-1, 10)
    found = rows(model, images, "--jobs", 3)
    assert found == rows(model, images, "--jobs", 1)
    assert_row(list(found.values())[-1], scores)


def test_model_without_inputs_needs_a_count(tmp_path):
    model = Model(KERNELS)
    model.launch("shift", 2, counter := model.state(np.zeros(2, np.float32)), np.float32(1))
    model.output(counter)
    path = save(model, tmp_path)
    assert_row(rows(path, "--frames", 3)["0:0"], np.float32([[1, 1], [2, 2], [3, 3]]))
    assert "--frames N" in refusal(path, path)


def test_host_steps_are_refused(tmp_path):
    model = copier(np.float32, "float", 4)
    model.stage = 1
    model.output(model.input(np.float32, 4))
    assert "cannot run as a whole" in refusal(save(model, tmp_path), "/dev/null")


@pytest.mark.parametrize(
    "options",
    [["--jobs", "0"], ["--jobs", "1000"], ["--nothing"]]
    + [["--percentiles", text] for text in ("", "1,", "101", "-1", "nan", "1;99")],
    ids=" ".join,
)
def test_wrong_usage(options, float_copier):
    assert options[0] in refusal(float_copier, "/dev/null", *options, status=2)


def test_other_mistakes(float_copier, tmp_path):
    data = save_array(tmp_path / "set.npy", normal(2, 4))
    assert "expected MODEL and DATASET" in refusal(float_copier, status=2)
    assert "no loop to close" in refusal(float_copier, data, "--close-loop")
    assert "nowhere" in refusal(float_copier, data, "--device", "nowhere", status=2)


def test_help_has_every_option_and_an_example():
    text = minmax("--help").stdout
    for word in ("--jobs", "--percentiles", "--reset", "--close-loop", "--frames", "--device", "--json"):
        assert word in text
    assert "\nExample: thneed minmax " in text
