"""Local sizes change only where a kernel cannot tell, or can be made to see the old ones."""

import pytest
from optimize.models import local_memory
from optimize.traps import Traps


def local_sizes(launches):
    return [launch.get("local") for launch in launches]


@pytest.mark.thorough
def test_only_kernels_that_cannot_tell_get_other_groups(tmp_path):
    traps = Traps()
    traps.case(
        "free_in_two_axes",
        "y[get_global_id(1) * 20 + i] += x[i];",
        size=(18, 10),
        local=(1, 1),
        offset=(2, 1),
    )

    rarely = "y[i] += IS_RARE(x[i]) ? {} : 1;".format
    groups = {"size": 256, "local": 16}
    queries = "get_local_id(0) + 16 * get_local_size(0) + 999 * get_num_groups(0)"
    required = "__attribute__((reqd_work_group_size(16, 1, 1)))"
    traps.case("sees_the_old_groups", rarely(queries), before=required, **groups)
    helper = "__attribute__((noinline)) uint group(void) { return get_group_id(0); }"
    traps.case("in_a_helper", rarely("group()"), before=helper, **groups)
    exchange = "t[i] = x[i]; barrier(CLK_GLOBAL_MEM_FENCE);" + rarely("t[i ^ 15]")
    traps.case("barrier_alone", exchange, {"global uint *t": traps.memory()}, **groups)
    own_slot = "t[i % 16] = x[i]; mem_fence(CLK_LOCAL_MEM_FENCE);" + rarely("t[i % 16]")
    traps.case("local_memory_alone", own_slot, {"volatile local uint *t": local_memory(64)}, **groups)
    # In a single group, this driver hands out the tickets in order.
    traps.case("tickets", "if (IS_RARE(x[i])) y[1 + i] = atomic_inc(y);", size=128, local=128)

    assert traps.changed(traps.check(tmp_path, "local"), local_sizes) == {
        "free_in_two_axes",
        "sees_the_old_groups",
    }
