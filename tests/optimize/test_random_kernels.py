"""Random kernels give the same bytes once optimized. THNEED_TEST_KERNEL_SEEDS=200 tries more of them."""

import os

import numpy as np
import pytest
from optimize.models import check
from optimize.random_control_flow import random_chain
from optimize.random_kernels import random_model
from optimize.traps import EDGE_FLOATS

FIRST_SEED = int(os.environ.get("THNEED_TEST_FIRST_SEED", "0"))
SEEDS = int(os.environ.get("THNEED_TEST_KERNEL_SEEDS", "1"))


def plant_edge_values(frames):
    for values in frames[5]:
        if values.dtype.kind == "f":
            values[::7] = np.resize(EDGE_FLOATS, len(values[::7]))
        else:
            limits = np.iinfo(values.dtype)
            values[:] = np.resize(np.array([limits.min, limits.max, 0, 1, 0], values.dtype), len(values))


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_random_arithmetic(seed, tmp_path):
    model = random_model(seed, kernel_count=4)
    result = check(model, tmp_path, "--only", "widen,bake", plant=plant_edge_values)
    result.assert_nothing_refuted()
    assert result.changes("widen") + result.changes("bake") > 0


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_random_control_flow(seed, tmp_path):
    result = random_chain(seed, kernel_count=3).check(tmp_path, "dead,fold,fuse,bake,memory")
    assert "could not be analyzed" not in result.stderr
