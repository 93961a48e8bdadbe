"""Kernels that another compilation could round differently, on a rare input, change only with a tolerance."""

import numpy as np
import pytest
from optimize.models import Model, optimize, random_frames, random_values, run_frames
from optimize.traps import Traps


@pytest.mark.thorough
def test_fragile_kernels_stay_as_they_are(tmp_path):
    traps = Traps()
    rare_sum = """
        float sum = f[i];
        if (IS_RARE(x[i]))
            for (int k = 0; k < n; k++)
                sum += f[i + k] * f[i + 1];
        y[i] = as_uint(sum);"""
    traps.case("relaxed", rare_sum, {"int n": 37}, options="-cl-fast-relaxed-math")
    traps.case("strict", rare_sum, {"int n": 37})
    traps.case("out_of_range", "y[i] = IS_RARE(x[i]) ? (uint)(f[i] * 1e12f) : n;", {"uint n": 3})
    traps.case("saturated", "y[i] = IS_RARE(x[i]) ? convert_uint_sat(f[i] * 1e12f) : n;", {"uint n": 3})
    traps.case("exact", "y[i] = as_uint(f[i] + sign(max(min((float)i, 9.0f), (float)n)));", {"uint n": 3})
    result = traps.check(tmp_path, "bake")
    changed = traps.changed(result, lambda launches: [launch["kernel"] for launch in launches])
    assert changed == {"strict", "saturated", "exact"}


@pytest.mark.thorough
def test_tolerance_lets_a_fragile_kernel_widen(tmp_path):
    model = Model("""
        kernel void ramp(global float *y, global const float *x, global const float *w, int n)
        {
            int i = get_global_id(0);
            float sum = n * 0.1f + x[i];
            for (int k = 0; k < n; k++)
                sum = mad(x[k], w[i * n + k], sum);
            y[i] = sum;
        }""")
    x, y = model.input(np.float32, 64), model.scratch(np.float32, 64)
    model.launch("ramp", 64, y, x, model.weights(random_values(np.float32, 64 * 12, seed=1)), 12)
    model.output(y)
    path = model.save(tmp_path / "model.thneed")
    assert optimize(path, "--only", "widen").changes("widen") == 0
    result = optimize(path, "--only", "widen", "--tolerance", "1e-4")
    assert result.changes("widen") == 1
    frames = random_frames(path)
    np.testing.assert_allclose(run_frames(result.path, frames), run_frames(path, frames), atol=1e-4)
