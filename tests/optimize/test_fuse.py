"""Launches fuse only where each work-item needs nothing but its own earlier results."""

import numpy as np
import pytest
from optimize.traps import Traps

PRODUCE = "t[i] = x[i] * 3;"
CONSUME = "y[i] += t[i];"


def pair(traps, name, first, second, first_keys=None, second_keys=None, **keys):
    """Two kernels that share `y` and `t`."""
    y, shared = traps.memory(), {"global uint *t": traps.memory()}
    traps.step(f"{name}_first", y, first, shared, **keys, **(first_keys or {}))
    traps.step(f"{name}_second", y, second, shared, **keys, **(second_keys or {}))
    traps.finish(name, y)


def test_element_wise_chains_fuse(tmp_path):
    traps = Traps()
    y = traps.memory()
    traps.kernel("thrice", "y[i] = y[i] * salt + x[i];", ["uint salt"])
    for salt in (3, traps.scalar_input(np.uint32), 7):
        traps.run("thrice", y, salt)
    traps.finish("thrice", y)
    pair(traps, "rare_return", "if (IS_RARE(x[i])) return; t[i] = x[i];", CONSUME)
    # One multiply-add in place of the two would round once.
    pair(
        traps,
        "rounds_twice",
        "t[i] = as_uint(f[i] * f[i + 1]);",
        "float sum = as_float(t[i]) + f[i + 2]; y[i] = IS_RARE(x[i]) ? as_uint(sum) : 0; t[i] = 0;",
    )
    result = traps.check(tmp_path, "fuse")
    counts = {name: len(launches) for name, launches in traps.launches_by_case(result.header).items()}
    assert counts == dict.fromkeys(traps.names, 1)
    result.assert_clean_on_oclgrind()


@pytest.mark.thorough
def test_launches_that_need_other_items_results_stay_apart(tmp_path):
    traps = Traps()
    # A driver that runs a group's items in turn hides the first of these.
    pair(traps, "earlier_neighbour", PRODUCE, "y[i] += t[i ? i - 1 : 0];", local=64)
    pair(traps, "rare_neighbour", PRODUCE, "y[i] += t[i]; if (IS_RARE(x[i])) y[i] += t[63 - i];")
    pair(traps, "rare_index", PRODUCE, "y[i] += t[IS_RARE(x[i]) ? 63 - i : i];")
    pair(traps, "overwrites_what_was_read", "y[i] += IS_RARE(x[i]) ? t[63 - i] : 1;", PRODUCE)
    pair(traps, "narrower_elements", PRODUCE, "y[i] += ((global uchar *)t)[i];", local=64)
    pair(traps, "counts_first", "if (IS_RARE(x[i])) atomic_inc(t);", "y[i] += t[0];")
    pair(traps, "other_offset", PRODUCE, CONSUME, second_keys={"offset": 1})

    y, whole = traps.memory(), traps.memory()
    traps.step("through_views_first", y, PRODUCE, {"global uint *t": traps.view(whole, 32, 64)})
    traps.step("through_views_second", y, CONSUME, {"global uint *t": whole})
    traps.finish("through_views", y)

    y, shared = traps.memory(), {"global uint *t": traps.memory()}
    traps.phase = 2
    traps.step("in_one_phase_first", y, PRODUCE, shared)
    traps.phase = None
    traps.step("in_one_phase_second", y, CONSUME, shared)
    traps.finish("in_one_phase", y)

    assert traps.changed(traps.check(tmp_path, "fuse"), len) == set()


@pytest.mark.thorough
def test_fused_kernels_keep_their_own_names_options_and_geometry(tmp_path):
    """Whether these fuse is the optimizer's choice."""
    traps = Traps()
    rarely = "t[i] += IS_RARE(x[i]) ? {} : 1; y[i] ^= t[i];".format
    pair(traps, "macros", rarely("K"), rarely("K"), {"options": "-DK=3"}, {"options": "-DK=5"})
    helpers = [
        {"before": f"constant uint k[] = {{{n}, 9}}; uint g(uint v) {{ return k[v & 1]; }}"} for n in (3, 5)
    ]
    pair(traps, "helpers", rarely("g(i)"), rarely("g(i)"), *helpers)
    pair(traps, "groups", rarely("get_local_id(0)"), rarely("get_group_id(0)"), {"local": 4}, {"local": 16})
    pair(traps, "axes", rarely("get_work_dim()"), rarely("get_work_dim()"), second_keys={"size": (64, 1)})
    multiply_add = "y[i] += IS_RARE(x[i]) ? as_uint(f[i] * f[i + 1] + f[i + 2]) : 1;"
    pair(traps, "pragma", multiply_add, multiply_add, {"before": "#pragma OPENCL FP_CONTRACT OFF"})
    traps.check(tmp_path, "fuse").assert_clean_on_oclgrind()
