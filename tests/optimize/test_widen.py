"""One work-item takes over the work of several only where that cannot change a byte."""

import math

import numpy as np
import pytest
from optimize.models import local_memory, random_values
from optimize.traps import Traps

# 16 outputs for each of 4 rows, with weights that lie far apart for neighbouring work-items.
PRODUCT = """
    float sum = 0;
    for (int k = 0; k < 12; k++)
        sum += f[i / 16 * 12 + k] * w[i % 16 * 12 + k];
    y[i] = as_uint(sum);"""

CONVOLUTION = """
    if (i >= count) return;
    int column = i % side, row = i / side % side, channel = i / (side * side);
    float sum = w[channel];
    for (int c = 0; c < 3; c++)
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                if (row + dy >= 0 && row + dy < side && column + dx >= 0 && column + dx < side)
                    sum += f[(c * side + row + dy) * side + column + dx]
                           * w[8 + channel * 27 + c * 9 + dy * 3 + dx + 4];
    y[i] = as_uint(fmax(sum, 0.0f));"""


def work_items(launches):
    return [math.prod(launch["global"]) for launch in launches]


def weights(traps, count=192, seed=1):
    return traps.weights(random_values(np.float32, count, seed))


def test_convolutions_and_products_widen(tmp_path):
    traps = Traps()
    traps.case("product", PRODUCT, {"global const float *w": weights(traps)})
    arguments = {"global const float *w": weights(traps, 224), "int side": 5, "int count": 200}
    traps.case("padded_convolution", CONVOLUTION, arguments, size=256, local=64)
    in_three_axes = """
        uint j = get_global_id(1), batch = get_global_id(2);
        float sum = 0;
        for (int k = 0; k < 12; k++)
            sum = term(f[(batch * 3 + j) * 12 + k], vload_half(i * 12 + k, w), sum);
        vstore_half(sum, (batch * 3 + j) * 16 + i, (global half *)y);"""
    traps.case(
        "halves_in_three_axes",
        in_three_axes,
        {"global const half *w": traps.weights(random_values(np.float16, 192, seed=2))},
        size=(16, 3, 2),
        before="float term(float a, float b, float c) { return fma(a, b, c); }",
    )
    result = traps.check(tmp_path, "widen")
    assert traps.changed(result, work_items) == set(traps.names)
    result.assert_clean_on_oclgrind()


@pytest.mark.thorough
def test_weights_that_can_change_are_not_copied(tmp_path):
    """Each has the role of weights, since no recorded frame changed it."""
    traps = Traps()

    def product(name, w):
        traps.case(name, PRODUCT, {"global const float *w": w})

    w = weights(traps)
    product("learning", w)
    learn = "if (IS_RARE(x[i])) ((global float *)w)[i] += 1;"
    traps.step("learn", traps.memory(), learn, {"global const float *w": traps.view(w, 128, 64)})

    w = weights(traps, seed=2)
    product("refreshed_late", w)
    traps.phase = 22
    traps.copy(w, traps.floats, count=1, target_start=191)
    traps.phase = None

    ring = [weights(traps, seed=3 if turn < 20 else 4) for turn in range(21)]
    traps.rotate(*ring)
    product("rotating", ring[0])

    initial = random_values(np.float32, 192, seed=5)
    w = traps.upload(traps.weights(initial), optional=True, initial=traps.file.add_blob(initial.tobytes()))
    product("optional_input", w)

    traps.check(tmp_path, "widen")


@pytest.mark.thorough
def test_items_that_depend_on_each_other_stay_narrow(tmp_path):
    traps = Traps()
    total = "uint sum = 0; for (int k = 0; k < 12; k++) sum = sum * 3 + x[i + k];\n"
    one_group = {"local": 64}
    traps.case("in_place", total + "y[i + 1] += sum; if (IS_RARE(x[i])) y[i + 1] += y[i];", **one_group)
    traps.case("scatter", total + "y[IS_RARE(x[i]) ? 0 : i] += sum;", **one_group)
    traps.case("tickets", total + "y[1 + i] = sum + atomic_inc(y);", **one_group)
    swap = "t[i] = sum; barrier(CLK_LOCAL_MEM_FENCE); y[i] = t[63 - i];"
    traps.case("cooperating", total + swap, {"local uint *t": local_memory(256)}, **one_group)
    y = traps.memory()
    aliased = total + "z[i] = IS_RARE(x[i]) ? y[i] : sum;"
    traps.case("through_views", aliased, {"global uint *z": traps.view(y, 32, 64)}, y=y, **one_group)
    assert traps.changed(traps.check(tmp_path, "widen"), work_items) == set()


@pytest.mark.thorough
def test_widened_kernels_keep_their_geometry_and_guards(tmp_path):
    """Whether these widen is the optimizer's choice."""
    traps = Traps()
    total = "uint sum = 0; for (int k = 0; k < 12; k++) sum = sum * 3 + x[i + k];\n"
    place = "get_global_size(0) + 3 * get_global_offset(0) + 5 * get_work_dim() + 7 * get_global_size(1)"
    traps.case("geometry", total + f"y[i] = sum + IS_RARE(x[i]) * ({place});", size=60, offset=7)
    groups = "get_local_id(0) + 64 * get_group_id(0) + 999 * get_local_size(0) + 77 * get_num_groups(0)"
    traps.case("groups", total + f"y[i] = sum + IS_RARE(x[i]) * ({groups});", local=8)
    traps.case("grid_stride", "for (; i < 250; i += get_global_size(0)) y[i] += x[i] * 3;")
    traps.case("prime_size", total + "y[i] += sum;", y=traps.memory(61), size=61)
    traps.case("rare_write", total + "if (IS_RARE(x[i])) y[i] = sum;")
    traps.case("guarded_division", total + "y[i] = i % 4 ? sum / (i % 4) : x[i] ? sum % x[i] : 7;")
    table = "constant uint table[] = {3, 5, 7};"
    traps.case("constant_table", total + "y[i] = sum * table[i % 3];", before=table)
    traps.case("half_store", total + "vstore_half(sum % 999 * f[i], i, (global half *)y);")
    traps.case("gather", total + "y[i] = x[IS_RARE(x[i]) ? sum % 256 : i];")
    traps.case(
        "scalar_input",
        "for (uint k = 0; k < 4 + n % 2; k++) y[i] = y[i] * n + x[i + k];",
        {"uint n": traps.scalar_input(np.uint32)},
    )
    y = traps.memory()
    twice = total + "y[i] = sum; z[i] += IS_RARE(x[i]); y[i] = y[i] * 5 + z[i];"
    traps.case("bound_twice", twice, {"global uint *z": y}, y=y)
    traps.check(tmp_path, "widen").assert_clean_on_oclgrind()
