"""Widening the interior of an image, where clamps and checks of bounds come out the same for all."""

import os

import numpy as np
import pytest
from model_file import ModelFile
from optimize.models import Model, check, random_values

SEEDS = int(os.environ.get("THNEED_TEST_KERNEL_SEEDS", "1"))

# Each sets `place` from x + k, or skips the tap.
EDGES = [
    "int place = clamp(x + k, 0, width - 1);",
    "int place = min(max(x + k, 0), width - 1);",
    "int place = x + k; if (place < 0 || place >= width) continue;",
    "uint place = x + k; if (place >= width) continue;",
    "int place = x + k < 0 ? -x - k : x + k >= width ? 2 * width - 2 - x - k : x + k;",
    "uint place = min((uint)(x + k), (uint)width - 1);",
]
LOOPS = [
    "for (int k = -left; k <= right; k++)",
    "for (int k = -left; k < right + 1; k++)",
    "for (int k = -left; k != right + 1; k++)",
    "for (int k = -left; k <= right; k += 2)",
]


def add_stencil(model, name, edge, random):
    width, rows = int(random.integers(50, 110)), int(random.integers(3, 6))
    left, right, first = (int(number) for number in random.integers(1, 4, 3))
    kind, dtype = [("float", np.float32), ("uint", np.uint32), ("uchar", np.uint8)][random.integers(3)]
    model.program(f"""
        kernel void {name}(global {kind} *y, global const {kind} *image, global const {kind} *taps,
                           int width, int left, int right)
        {{
            int x = get_global_id(0), row = get_global_id(1);
            if (x >= width)
                return;
            {kind} sum = 0;
            {random.choice(LOOPS)} {{
                {edge}
                sum += image[row * width + place] * taps[k + left];
            }}
            y[row * width + x] = sum;
        }}""")
    # State, so that a work-item that is left out shows, and the offset's columns stay as they are.
    y = model.state(random_values(dtype, width * rows, seed=3))
    image, taps = model.input(dtype, width * rows), model.weights(random_values(dtype, 8, seed=4))
    offset = first * int(random.integers(2))
    model.launch(name, (width + 5, rows), y, image, taps, width, left, right, offset=(offset, 0))
    model.output(y)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(SEEDS))
def test_stencils_widen_and_keep_their_borders(seed, tmp_path):
    random, model = np.random.default_rng(seed), Model()
    for number, edge in enumerate(EDGES):
        add_stencil(model, f"stencil{number}", edge, random)
    result = check(model, tmp_path, "--only", "widen")
    result.assert_nothing_refuted()
    file = ModelFile.read(result.path)
    sources = [file.blob(program["units"][0]["blob"]) for program in file.header["programs"]]
    assert sum(b"if (place >= " in source and b"member" in source for source in sources) >= len(EDGES) // 2
    result.assert_clean_on_oclgrind()
