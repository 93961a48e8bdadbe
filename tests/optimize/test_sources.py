"""Kernels that the optimizer cannot see as the driver does, or that act beyond their arguments."""

import numpy as np
import pytest
import support
from optimize.models import Model, optimize
from optimize.traps import Traps

SOURCE_PASSES = "merge,fuse,widen,bake,local"


@pytest.mark.thorough
def test_code_that_only_the_driver_sees_counts(tmp_path):
    """On PoCL each uses its local id, and on a plain clang none does."""
    traps = Traps()
    plain = "uint sum = 0; for (int k = 0; k < 12; k++) sum = sum * 3 + x[i + k]; y[i] += sum;\n"
    grouped = "if (IS_RARE(x[i])) y[i] += get_local_id(0);"
    conditions = {
        "own_macro": "#ifdef POCL_DEVICE_ADDRESS_BITS",
        "extension": "#  if !defined(cl_khr_fp16)",
        "through_a_macro": "#define NEW (__OPENCL_VERSION__ >= 110)\n#if 0\n#elif \\\n NEW",
        "after_a_comment": "/* why */ # /* not */ ifdef POCL_DEVICE_ADDRESS_BITS",
        "pasted": "#define JOIN(a, b) a##b\n#if JOIN(POCL_DEVICE_, ADDRESS_BITS)",
    }
    for name, condition in conditions.items():
        traps.case(name, f"{plain}{condition}\n{grouped}\n#endif", local=8)
    option = "-DBITS=POCL_DEVICE_ADDRESS_BITS"
    traps.case("through_an_option", f"{plain}#if BITS\n{grouped}\n#endif", local=8, options=option)
    library = "uint place(void) { return get_local_id(0); }"
    body = plain + "if (IS_RARE(x[i])) y[i] += place();"
    traps.case("linked", body, local=8, before="uint place(void);", linked_with=[library])

    result = traps.check(tmp_path, SOURCE_PASSES)
    assert [(launch["global"], launch["local"]) for launch in result.launches] == [([64], [8])] * 7


@pytest.mark.thorough
def test_drivers_macro_counts_behind_the_sources_own(tmp_path):
    """Only the last case asks nothing of the driver, so only its launch is seen to write nothing."""
    traps = Traps()
    on_cpu = "(__x86_64__ || __aarch64__)"
    conditions = {
        "direct": (f"#define ON_CPU {on_cpu}\n#if ON_CPU", ""),
        "nested": (f"#define A (B || A)\n#define B {on_cpu}\n#if 0\n#elif A", ""),
        "absent": ("#define ON_CPU !defined(__NV_CL_C_VERSION)\n#if ON_CPU", ""),
        "option": ("#if ON_CPU", "-D ON_CPU=" + on_cpu.replace(" ", "")),
        "unexpanded": ("#define LARGER max\n#ifndef LARGER\n#elif !defined(LARGER)", ""),
    }
    for name, (condition, options) in conditions.items():
        traps.case(name, f"{condition}\nif (IS_RARE(x[i])) y[i] = 1;\n#endif", options=options)
    assert traps.changed(traps.check(tmp_path, "dead"), len) == {"unexpanded"}


@pytest.mark.thorough
def test_linked_program_is_not_built_in_one_step(tmp_path):
    """Its options may mean something else there, and those of the link would be lost."""
    traps = Traps()
    traps.case("flushed", "y[i] = as_uint(f[i] * f[i | 1]);")
    program = traps.header["programs"][0]
    program["linked"], program["units"][0]["options"] = True, "-cl-denorms-are-zero"
    assert traps.check(tmp_path, "widen").changes("widen") == 0


@pytest.mark.thorough
def test_kernels_print_as_often_and_in_the_same_order(tmp_path):
    model = Model("""
        kernel void report(global uint *unread, global const uint *x, uint base)
        {
            uint i = base + get_global_id(0);
            unread[i] = x[i];
            if (x[i] * 77 == 77077)
                printf("%u at %u\\n", x[i], i);
        }""")
    x, unread = model.input(np.uint32, 64), model.scratch(np.uint32, 64)
    for base in (32, 0):
        model.launch("report", 32, unread, x, base)
    model.output(x)
    result = optimize(model.save(tmp_path / "model.thneed"))
    frames = np.zeros((3, 64), np.uint32)
    frames[1, [5, 40]] = 1001
    frames.tofile(tmp_path / "frames.bin")
    command = [support.REPLAY, result.path, tmp_path / "frames.bin", "-o", tmp_path / "outputs.bin"]
    assert support.run(command).stdout == "1001 at 40\n1001 at 5\n"


def test_printing_counts_where_only_an_option_names_it(tmp_path):
    model = Model()
    source = """
        kernel void report(global const uint *x)
        {
        #ifdef POCL_DEVICE_ADDRESS_BITS
            if (x[0] * 77 == 77077)
                SAY("seen\\n");
        #endif
        }"""
    model.program(source, "-DSAY=printf")
    model.launch("report", 1, model.input(np.uint32, 1))
    model.output(model.input(np.uint32, 1))
    result = optimize(model.save(tmp_path / "model.thneed"), "--only", "dead")
    np.uint32([1001, 0]).tofile(tmp_path / "frame.bin")
    command = [support.REPLAY, result.path, tmp_path / "frame.bin", "-o", tmp_path / "outputs.bin"]
    assert support.run(command).stdout == "seen\n"


@pytest.mark.thorough
def test_launches_stay_in_their_stages(tmp_path):
    model = Model("kernel void add(global uint *y, uint base) { y[base + get_global_id(0)] += 1; }")
    y = model.input(np.uint32, 128)
    for model.stage, base in enumerate((0, 64, 64)):
        model.launch("add", 64, y, base)
    model.output(y)
    result = optimize(model.save(tmp_path / "model.thneed"), "--only", "merge,fuse")
    assert [launch.get("stage", 0) for launch in result.launches] == [0, 1, 2]


@pytest.mark.thorough
def test_predefined_macros_keep_their_values(tmp_path):
    traps = Traps()
    traps.case("line", "y[i] = IS_RARE(x[i]) ? __LINE__ : x[i];", {"uint unused": 1})
    traps.case("version", "y[i] = IS_RARE(x[i]) ? __OPENCL_C_VERSION__ : x[i];")
    traps.case("halves", "y[i] = x[i];\n#ifdef HALF_MAX\ny[i] += IS_RARE(x[i]);\n#endif")
    traps.check(tmp_path, "bake")
    traps.check(tmp_path, "widen")
