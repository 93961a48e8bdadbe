import numpy as np
import pytest
from drivers.moves import OCLGRIND
from optimize.models import Model, optimize, random_values
from toolbox.chains import COUNT, NO_CLANG, SOURCE, WEIGHTS, as_json, chain, chain_tensors, thneed


@pytest.fixture
def model(tmp_path):
    return chain().save(tmp_path / "a.thneed")


def save_input(folder, frames):
    np.asarray(frames, np.float32).tofile(folder / "input.bin")
    return folder / "input.bin"


def test_model_equals_itself(model):
    assert "No difference in 3 frames." in thneed("diff", model, model).stdout


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize("env", [None, NO_CLANG], ids=["traced", "watched"])
def test_errors_are_numpys(model, tmp_path, env):
    x = random_values(np.float32, COUNT, 5)
    other = chain(shift=0.625).save(tmp_path / "b.thneed")
    found = as_json("diff", model, other, save_input(tmp_path, x), status=1, env=env)
    assert (found["first_launch"]["launch"], found["first_launch"]["kernel"]) == (1, "shift")
    for row, a, b in zip(found["tensors"], chain_tensors(x), chain_tensors(x, 0.625), strict=True):
        error = np.abs(b.astype(float) - a)
        assert (row["elements"], row["differing"]) == (COUNT, np.count_nonzero(a.view("u4") != b.view("u4")))
        assert row["largest_error"] == pytest.approx(error.max())
        assert row["relative_error"] == pytest.approx(np.linalg.norm(error) / np.linalg.norm(a))


def test_table_starts_at_the_first_difference(model, tmp_path):
    text = thneed("diff", model, chain(shift=0.625).save(tmp_path / "b.thneed"), status=1).stdout
    assert [line.split()[0] for line in text.splitlines() if line[:1].isdigit()] == ["1:0", "2:0", "3:0"]
    assert "The first launch that differs is launch 1 (shift)." in text


def test_goes_on_to_the_frame_that_differs(model, tmp_path):
    other = chain(weights=[WEIGHTS[0] * 2, WEIGHTS[1]]).save(tmp_path / "b.thneed")
    frames = [np.zeros(COUNT), np.zeros(COUNT), np.ones(COUNT), np.ones(COUNT)]
    found = as_json("diff", model, other, save_input(tmp_path, frames), status=1)
    assert (found["frame"], found["first_launch"]["launch"]) == (2, 0)


def test_tolerance(model, tmp_path):
    other = chain(shift=0.50001).save(tmp_path / "b.thneed")
    thneed("diff", model, other, status=1)
    assert "No difference beyond the tolerance" in thneed("diff", model, other, "--tolerance", "1e-3").stdout


@pytest.mark.thorough
def test_one_model_on_two_devices(tmp_path):
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    (vendors / "oclgrind.icd").write_text(OCLGRIND + "\n")
    (vendors / "pocl.icd").symlink_to("/etc/OpenCL/vendors/pocl.icd")
    sensitive = """
        kernel void by_driver(global float *y, global const float *x) {
        #ifdef POCL_DEVICE_ADDRESS_BITS
            y[get_global_id(0)] = x[get_global_id(0)];
        #else
            y[get_global_id(0)] = x[get_global_id(0)] + 1;
        #endif
        }"""
    model = Model(SOURCE)
    x = model.input(np.float32, COUNT)
    y, z = (model.scratch(np.float32, COUNT) for _ in range(2))
    model.launch("shift", COUNT, y, x, np.float32(1))
    model.launch("by_driver", COUNT, z, y, program=model.program(sensitive))
    model.output(z)
    path = model.save(tmp_path / "model.thneed")
    found = as_json(
        "diff", path, "-d", "portable", "-d", "oclgrind", status=1, env={"OCL_ICD_VENDORS": vendors}
    )
    assert "Oclgrind" in found["devices"][1] and "Oclgrind" not in found["devices"][0]
    assert found["first_launch"]["kernel"] == "by_driver"
    assert found["first_launch"]["largest_error"] == pytest.approx(1)


def sliced(weights):
    """Four launches write a quarter each, and a fifth follows."""
    model = Model(SOURCE)
    x, w = model.input(np.float32, COUNT), model.weights(WEIGHTS[0])
    y, z = (model.scratch(np.float32, COUNT) for _ in range(2))
    for start in range(0, COUNT, COUNT // 4):
        model.launch("scale", COUNT // 4, y, x, w, offset=start)
    model.launch("scale", COUNT, z, y, model.weights(weights))
    model.output(z)
    return model


def test_pairs_unlike_launches_by_their_values(tmp_path):
    whole = Model(SOURCE)
    x = whole.input(np.float32, COUNT)
    y, z = (whole.scratch(np.float32, COUNT) for _ in range(2))
    whole.launch("scale", COUNT, y, x, whole.weights(WEIGHTS[0]))
    whole.launch("scale", COUNT, z, y, whole.weights(WEIGHTS[1] * np.float32(1.01)))
    whole.output(z)
    paths = sliced(WEIGHTS[1]).save(tmp_path / "a.thneed"), whole.save(tmp_path / "b.thneed")
    found = as_json("diff", *paths, status=1)
    assert found["paired_by_values"]
    assert (found["tensors"][0]["differing"], found["tensors"][0]["in_a"]["last_launch"]) == (0, 3)
    assert (found["first_launch"]["launch"], found["first_launch"]["in_a"]["launch"]) == (1, 4)
    assert found["first_launch"]["relative_error"] == pytest.approx(0.01, rel=1e-3)


@pytest.mark.thorough
def test_optimized_model_equals_its_original(model):
    optimized = optimize(model, "--only", "fuse,memory")
    assert optimized.changes("fuse")
    found = as_json("diff", model, optimized.path)
    assert found["paired_by_values"] and not found["differs"]


def shifts(*amounts):
    model = Model(SOURCE)
    x = model.input(np.float32, COUNT)
    for amount in amounts:
        y = model.scratch(np.float32, COUNT)
        model.launch("shift", COUNT, y, x, np.float32(amount))
        x = y
    model.output(x)
    return model


@pytest.mark.parametrize("first", [(0.25, 0.125), (0.375,)], ids=["has an equal", "has a nearer one"])
def test_step_that_one_model_lacks_is_not_blamed(tmp_path, first):
    x = save_input(tmp_path, np.arange(COUNT) / 64)
    a = shifts(*first).save(tmp_path / "a.thneed")
    b = shifts(0.125, 0.125, 0.126).save(tmp_path / "b.thneed")
    assert as_json("diff", a, b, x, status=1)["first_launch"]["launch"] == 2


@pytest.mark.thorough
def test_equal_values_scattered_to_other_places_differ(tmp_path):
    def scatter(name, by):
        model = Model("""kernel void scatter(global float *y, global const uchar *places, int by) {
            y[places[get_global_id(0)] + by] = 1;
        }""")
        places, y = model.input(np.uint8, 4), model.scratch(np.float32, 512)
        model.fill(y, 0)
        model.launch("scatter", 4, y, places, by)
        model.output(y)
        return model.save(tmp_path / name)

    np.uint8([0, 1, 2, 3]).tofile(tmp_path / "places.bin")
    found = as_json("diff", scatter("a", 0), scatter("b", 1), tmp_path / "places.bin", status=1)
    assert (found["first_launch"]["elements"], found["first_launch"]["differing"]) == (5, 2)


def test_optional_input_keeps_its_default_in_a_made_up_frame(tmp_path):
    model = Model(SOURCE)
    x, factors, y = model.input(np.float32, COUNT), *(model.scratch(np.float32, COUNT) for _ in range(2))
    model.upload(factors, optional=True, initial=model.file.add_blob(WEIGHTS[0].tobytes()))
    model.launch("scale", COUNT, y, x, factors)
    model.output(y)
    path = model.save(tmp_path / "model.thneed", recorded=0)
    assert "No difference in 1 frame." in thneed("diff", path, path).stdout
    recorded = model.save(path)
    assert "No difference in 3 frames." in thneed("diff", recorded, recorded).stdout


def test_models_without_a_common_output_are_refused(model, tmp_path):
    other = chain()
    other.header["outputs"][0] |= {"name": "half", "size": 2 * COUNT}
    other.header["commands"][-1]["source"]["extent"] = [2 * COUNT]
    assert "no output in common" in thneed("diff", model, other.save(tmp_path / "b"), status=1).stderr


def test_unlike_models_without_outputs_are_not_called_equal(tmp_path):
    paths = []
    for count in (1, 2):
        model = Model(SOURCE)
        x = model.input(np.float32, COUNT)
        for _ in range(count):
            model.launch("shift", COUNT, model.scratch(np.float32, COUNT), x, np.float32(count))
        paths.append(model.save(tmp_path / f"{count}.thneed", recorded=0))
    assert "nothing to compare" in thneed("diff", *paths, status=1).stderr
    assert "No difference" in thneed("diff", paths[0], paths[0]).stdout


def test_wrong_second_device_shows_before_the_analysis(model):
    log = thneed("diff", model, "-d", "0", "-d", "missing", status=2, env=NO_CLANG).stderr
    assert "no device matches" in log and "traced" not in log


def test_input_in_the_place_of_the_second_model(model, tmp_path):
    words = [model, save_input(tmp_path, np.ones(COUNT)), "-d", "0", "-d", "portable"]
    assert "or the first again" in thneed("diff", *words, status=1).stderr


def test_renamed_and_further_outputs(model, tmp_path):
    other = tmp_path / "b.thneed"
    thneed("edit", model, "--name", "input0=x", "--name", "output0=y", "--expose", "middle=1", "-o", other)
    found = as_json("diff", model, other)
    assert [(row["output"], row.get("differing"), row.get("only_in")) for row in found["outputs"]] == [
        ("output0", 0, None),
        ("middle", None, "B"),
    ]
    assert "are not compared" in found["verdict"]


def test_models_with_other_inputs_are_refused(model, tmp_path):
    other = chain()
    other.input(np.float32, 4)
    assert "the input input1" in thneed("diff", model, other.save(tmp_path / "b.thneed"), status=1).stderr


@pytest.mark.parametrize("words", [[], ["a"], ["a", "-d", "0"], ["a", "b", "-d0", "-d0", "-d0"]])
def test_wrong_usage(words):
    assert "see thneed diff --help" in thneed("diff", *words, status=2).stderr
