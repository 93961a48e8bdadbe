"""Launches of one kernel become one launch only where their order cannot matter."""

import numpy as np
import pytest
from optimize.models import local_memory
from optimize.traps import Traps

ITEMS = 16
BASES = (0, 16, 32, 48)


def series(traps, name, body, values=BASES, parameter="uint base", extra=None, before="", **keys):
    y, extra = traps.memory(), extra or {}
    traps.kernel(name, body, [parameter, *extra], before)
    for value in values:
        traps.run(name, y, value, *extra.values(), **({"size": ITEMS} | keys))
    traps.finish(name, y)


def test_independent_launches_merge(tmp_path):
    traps = Traps()
    series(traps, "in_step", "y[base + i] += x[base + i];")
    series(traps, "uneven", "y[128 + base + i] += x[i] * base;", (96, -128, 16, -32), "int base")
    series(traps, "early_return", "if (i >= 13) return; y[base + i] += x[i];", (0, 13, 26, 39))
    series(traps, "rare_write", "if (IS_RARE(x[base + i])) y[base + i] = base;")
    salt = {"uint salt": traps.scalar_input(np.uint32)}
    series(traps, "scalar_input", "y[base + i] += x[i] ^ salt;", extra=salt)
    result = traps.check(tmp_path, "merge")
    counts = {name: len(launches) for name, launches in traps.launches_by_case(result.header).items()}
    assert counts == dict.fromkeys(traps.names, 1)
    result.assert_clean_on_oclgrind()


@pytest.mark.thorough
def test_dependent_launches_stay_apart(tmp_path):
    traps = Traps()
    series(traps, "chain", "y[base + 16 + i] += y[base + i] + x[i];")
    series(traps, "overwrites_what_was_read", "y[base + i] = y[base + 16 + i] + x[i];")
    series(traps, "last_write_wins", "y[base + i] = x[i] + base;", (0, 15))
    series(traps, "rare_overlap", "y[base + i] += x[i]; if (IS_RARE(x[i])) y[200 + i] = base;")
    series(traps, "rare_index", "y[(IS_RARE(x[i]) ? 0 : base) + i] += x[i] * base;")
    shift = {"uint key": traps.scalar_input(np.uint32)}
    series(traps, "index_from_scalar_input", "y[(IS_RARE(key) ? 0 : base) + i] = x[i] + base;", extra=shift)
    series(traps, "tickets", "if (i == 0) y[1 + base] = atomic_inc(y);")

    whole = traps.memory()
    traps.kernel("through_views", "y[base + i] = z[base + i] + x[i];", ["global uint *z", "uint base"])
    shifted = traps.view(whole, 32, 128)
    for base in (0, 32):
        traps.run("through_views", shifted, whole, base, size=ITEMS)
    traps.finish("through_views", whole)

    y = traps.memory()
    traps.kernel("in_phases", "y[base + i] += x[i];", ["uint base"])
    for traps.phase, base in enumerate(BASES[:3]):
        traps.run("in_phases", y, base, size=ITEMS)
    traps.phase = None
    traps.finish("in_phases", y)

    assert traps.changed(traps.check(tmp_path, "merge"), len) == set()


@pytest.mark.thorough
def test_merged_launches_keep_their_geometry_and_scalars(tmp_path):
    """Whether these merge is the optimizer's choice."""
    traps = Traps()
    geometry = """
        uint place = get_work_dim();
        for (uint axis = 0; axis < 3; axis++)
            place += place + get_global_id(axis) + 3 * get_global_size(axis) + 5 * get_global_offset(axis);
        y[base + i] += IS_RARE(x[i]) ? place : x[i];"""
    series(traps, "geometry", geometry, offset=4)
    groups = "get_group_id(0) + 3 * get_num_groups(0) + 7 * get_num_groups(1) + 99 * get_group_id(1)"
    series(traps, "groups", f"y[base + i] += IS_RARE(x[i]) ? {groups} + get_local_id(0) : 1;", local=4)
    cube = "y[base + i + 2 * get_global_id(1) + 8 * get_global_id(2)] += x[i] + get_global_size(2);"
    series(traps, "three_axes", cube, size=(2, 4, 2))
    swap = "t[get_local_id(0)] = x[base + i]; barrier(CLK_LOCAL_MEM_FENCE); y[base + i] = t[7 - i % 8];"
    series(traps, "cooperating", swap, extra={"local uint *t": local_memory(32)}, local=8)

    y = traps.memory()
    body = "y[base + i] = as_uint(scale) ^ x[i] ^ (uint)(wide >> 29) ^ pair.y;"
    traps.kernel("odd_scalars", body, ["uchar base", "float scale", "long wide", "short2 pair"])
    for base, bits, wide in zip(BASES, (0, 1 << 31, 0x7FA00001, 1), (-1, -(2**63), 2**40, 0), strict=True):
        scalars = np.uint8(base + 128), np.uint32(bits), np.int64(wide), np.array([1, -base], np.int16)
        traps.run("odd_scalars", y, *scalars, size=ITEMS)
    traps.finish("odd_scalars", y)

    y = traps.memory()
    traps.kernel("unlike", "y[base + i] += w[i];", ["uint base", "global const uint *w"])
    first, second = traps.memory(), traps.memory()
    traps.run("unlike", y, 0, first, size=ITEMS)
    traps.run("unlike", y, 32, second, size=ITEMS)
    traps.run("unlike", y, 64, second, size=ITEMS, offset=8)
    traps.run("unlike", y, 96, second, size=8, offset=8)
    traps.finish("unlike", y)

    traps.check(tmp_path, "merge").assert_clean_on_oclgrind()
