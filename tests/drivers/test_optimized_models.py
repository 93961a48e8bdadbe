"""Models are optimized on each driver, and the results run on all four."""

import numpy as np
import pytest
import support
from drivers import moves
from optimize.models import optimize, random_frames, random_values
from optimize.traps import Traps, plant_rare_values

DRIVERS = {
    "pocl3": moves.POCL,
    "pocl7": moves.installed("pocl7"),
    "intel": moves.installed("intel"),
    "oclgrind": moves.OCLGRIND,
}


def something_for_each_pass():
    traps = Traps()
    product = """
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += f[i / 16 * n + k] * w[i % 16 * n + k];
        y[i] = as_uint(sum);"""
    w = traps.weights(random_values(np.float32, 192, seed=1))
    traps.case("product", product, {"global const float *w": w, "int n": 12})

    y = traps.memory()
    traps.kernel("series", "if (IS_RARE(x[base + i])) y[base + i] += base;", ["uint base"])
    for base in (16, 32, 96):
        traps.run("series", y, base, size=16)
    traps.finish("series", y)

    y = traps.memory()
    traps.step("chain_first", y, "y[i] += x[i];", size=128)
    traps.step("chain_second", y, "y[i] *= x[i] | 1;", size=128)
    traps.finish("chain", y)

    traps.case("grouped", "y[i] += IS_RARE(x[i]) ? get_local_id(0) : n;", {"uint n": 3}, size=32, local=8)
    return traps


@pytest.mark.thorough
@pytest.mark.parametrize("origin", DRIVERS)
def test_optimized_model_gives_the_originals_bytes_on_every_driver(origin, tmp_path):
    model = something_for_each_pass().save(tmp_path / "model.thneed", recorded=0)
    result = optimize(model, env=moves.only(DRIVERS[origin]))
    assert [name for name in ("merge", "fuse", "widen", "bake") if not result.changes(name)] == []
    assert len(support.read_header(result.path)["targets"]) == 1
    frames = random_frames(model)
    plant_rare_values(frames)
    for driver in DRIVERS.values():
        result.assert_same_results(frames, moves.only(driver), is_quiet=True)
