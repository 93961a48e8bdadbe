"""The toolbox on a model that was made on Debian's PoCL, and is looked into on the newer drivers."""

import numpy as np
import pytest
from drivers import moves
from optimize.models import Model, optimize, random_values
from toolbox.chains import COUNT, SOURCE, as_json, chain, chain_tensors, thneed, with_hashes

BY_DRIVER = """
kernel void by_driver(global float *y, global const float *x) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    y[get_global_id(0)] = x[get_global_id(0)];
#else
    y[get_global_id(0)] = x[get_global_id(0)] + 0.25f;
#endif
}"""


@pytest.fixture(params=["pocl7", "intel"])
def there(request):
    return moves.only(moves.installed(request.param))


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("passes", [None, "memory,submit"], ids=["as captured", "optimized"])
def test_tensors_are_numpys(there, passes, tmp_path):
    model = chain().save(tmp_path / "model.thneed")
    model = optimize(model, "--only", passes).path if passes else model
    x = random_values(np.float32, COUNT, 3)
    x.tofile(tmp_path / "x.bin")
    thneed("verify", model, env=there)
    words = [model, tmp_path / "x.bin"]
    files = as_json("extract", *words, "--tensor", "all", "--npy", "-o", tmp_path, env=there)["files"]
    rows = as_json("minmax", *words, env=there)["tensors"]
    for file, row, expected in zip(files, rows, chain_tensors(x), strict=True):
        np.testing.assert_array_equal(np.load(file["path"]), expected, strict=True)
        assert (row["min"], row["max"]) == (expected.min(), expected.max())


def test_stripped_model_has_the_same_tensors(there, tmp_path):
    model, stripped = chain().save(tmp_path / "model.thneed"), tmp_path / "stripped.thneed"
    thneed("compile", model, "--strip-sources", "-o", stripped, env=there)
    found = as_json("diff", model, stripped, env=there)
    assert not found["paired_by_values"] and len(found["tensors"]) == 4


def test_model_edited_there_verifies_here(there, tmp_path):
    model = with_hashes(chain().save(tmp_path / "model.thneed"))
    assert "warning" not in thneed("edit", model, "--expose", 1, "-o", model, env=there).stderr
    assert len(as_json("verify", model)["frames"][0]) == 2


@pytest.mark.thorough
def test_launch_that_differs_there_is_named_and_cut_out(tmp_path):
    intel = moves.only(moves.installed("intel"))
    model = Model(SOURCE)
    x = model.input(np.float32, COUNT)
    y, z = (model.scratch(np.float32, COUNT) for _ in range(2))
    model.launch("shift", COUNT, y, x, np.float32(1))
    model.launch("by_driver", COUNT, z, y, program=model.program(BY_DRIVER))
    model.launch("relu", COUNT, z, program=0)
    model.output(z)
    path = with_hashes(model.save(tmp_path / "model.thneed"))
    assert as_json("verify", path, status=1, env=intel)["first_launch"]["launch"] == 1
    thneed("verify", path, "--tolerance", 0.3, env=intel)

    [piece] = as_json("extract", path, "--launches", 1, "-o", tmp_path)["files"]
    thneed("verify", piece["path"])
    found = as_json("verify", piece["path"], status=1, env=intel)
    assert found["first_launch"]["kernel"] == "by_driver"
    assert found["frames"][0][0]["largest_error"] == pytest.approx(0.25, rel=1e-5)
