"""The shim gets into an app as a layer, through its exports, past stubs, or as a drop-in library."""

import re
import shutil

import pytest
import support
from apps.runner import APPS, MOCK_LAYER, NOT_PRELOADED, RECORDED_FRAMES, lines_with, process

DROP_IN = support.BUILD / "dropin"


def installed_opencl():
    return support.run(["cc", "-print-file-name=libOpenCL.so.1"]).stdout.strip()


def drop_in(driver):
    return {**NOT_PRELOADED, "THNEED_LAYER": 0, "LD_LIBRARY_PATH": DROP_IN, "THNEED_DRIVER": driver}


def assert_captured_once(app, env):
    app.capture(env=env)
    assert [command["op"] for command in support.read_header(app.model)["commands"]].count("launch") == 2
    app.assert_replays()


@pytest.mark.parametrize("program", ["process", "process_dlopen"])
def test_preload_with_the_loader(program, tmp_path):
    assert_captured_once(process("none", tmp_path, program=program), {})


def test_preload_without_the_layer(tmp_path):
    assert_captured_once(process("none", tmp_path), {"THNEED_LAYER": 0})


@pytest.mark.parametrize(
    ("program", "library"),
    [("process", None), ("process_dlopen", "libOpenCL.so"), ("process_dlopen", "libOpenCL.so.1")],
)
def test_drop_in_library(program, library, tmp_path):
    app = process("none", tmp_path, program=program)
    assert_captured_once(app, {**drop_in(installed_opencl()), "APP_OPENCL_LIBRARY": library})


@pytest.mark.parametrize("layer", [0, 1])
def test_framework_with_stubs_of_its_own(layer, tmp_path):
    assert_captured_once(process("none", tmp_path, program="process_with_stubs"), {"THNEED_LAYER": layer})


def test_driver_behind_stubs_is_found_under_any_name(tmp_path):
    vendors = shutil.copy(installed_opencl(), tmp_path / "libvendor.so")
    app = process("none", tmp_path, {"APP_OPENCL_LIBRARY": vendors}, "process_with_stubs")
    assert_captured_once(app, {"THNEED_LAYER": 0})


@pytest.mark.parametrize("library", ["by_name", "by_path", "pointer_loader"])
def test_app_that_opens_a_library_without_layers(library, tmp_path):
    paths = {
        "by_name": "libOpenCL.so.1",
        "by_path": shutil.copy(installed_opencl(), tmp_path / "libGLES_vendor.so"),
        "pointer_loader": APPS / "libpointer_loader.so",
    }
    app = process("none", tmp_path, {"APP_OPENCL_LIBRARY": paths[library]}, "process_dlopen")
    assert_captured_once(app, {"THNEED_LAYER": 0})


def test_other_libraries_find_the_symbols_that_follow_theirs(tmp_path):
    preload = f"{support.PRELOAD} {APPS / 'libnext_symbol.so'}"
    result = support.run(["true"], support.capture_env(tmp_path / "model.thneed", {"LD_PRELOAD": preload}))
    assert "the next getppid is another" in result.stderr


def test_stubs_named_as_the_driver_spare_the_app(tmp_path):
    app = process("none", tmp_path, program="process_with_stubs")
    stderr = app.record(env={"THNEED_LAYER": 0, "THNEED_DRIVER": APPS / "libstubs.so"})
    assert lines_with("the app is not recorded: its OpenCL library lacks cl", stderr)


def exported_functions(library):
    return set(re.findall(r" T (cl\w+)", support.run(["nm", "--dynamic", "--defined-only", library]).stdout))


def test_drop_in_has_all_of_the_loaders_functions():
    assert {"clFinish"} < exported_functions(installed_opencl()) <= exported_functions(support.SHIM)


@pytest.mark.parametrize(("entries", "answer"), [(10, "-30 0"), (80, "0 80"), (1000, "0 all")])
def test_layer_takes_a_table_of_any_length_that_serves_it(entries, answer):
    assert support.run([APPS / "offer_table", support.SHIM, entries]).stdout.strip() == answer


@pytest.mark.parametrize(("first_property", "answer"), [(0, "0 all"), (7, "-64 0")])
def test_layer_serves_a_loader_that_gives_properties(first_property, answer):
    assert support.run([APPS / "offer_table", support.SHIM, 1000, first_property]).stdout.strip() == answer


@pytest.mark.parametrize("driver", [DROP_IN / "libOpenCL.so.1", "libOpenCL.so"], ids=["by_path", "by_name"])
def test_shim_pointed_at_itself(driver, tmp_path):
    app = process("none", tmp_path)
    command = [*app.command, app.save(app.random_frames()), tmp_path / "output.bin"]
    result = support.run(command, support.capture_env(app.model, drop_in(driver)), check=False)
    assert result.returncode > 0
    assert "THNEED_DRIVER" in "".join(lines_with("thneed: ", result.stderr))
    assert not app.model.exists()


@pytest.mark.parametrize("program", ["process", "process_dlopen"])
def test_opencl_call_from_an_earlier_constructor(program, tmp_path):
    # The library that is preloaded last is initialised first.
    preload = f"{support.PRELOAD} {APPS / 'libearly_call.so'}"
    assert_captured_once(process("none", tmp_path, program=program), {"LD_PRELOAD": preload})


@pytest.mark.parametrize("program", ["process", "process_dlopen"])
def test_users_own_layer_sees_the_apps_launches_and_no_others(program, tmp_path):
    app = process("none", tmp_path, {"OPENCL_LAYERS": MOCK_LAYER}, program)
    assert lines_with("mock layer", app.capture()) == [f"mock layer: {2 * RECORDED_FRAMES} launches"]
    app.assert_replays()
