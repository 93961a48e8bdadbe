"""Capture and replay on PoCL 7 and Intel's CPU runtime, and models moved between all four drivers."""

from itertools import permutations

import pytest
import support
from apps.runner import APPS, habit
from drivers import moves
from drivers.moves import REBUILT, assert_moves_to, assert_refused_on, assert_replays_on, only

DRIVERS = {
    "pocl3": moves.POCL,
    "oclgrind": moves.OCLGRIND,
    "pocl7": moves.installed("pocl7"),
    "intel": moves.installed("intel"),
}
NEWER = ["pocl7", "intel"]

# Debian's PoCL skips these.
OVER_BUFFERS = ["image_2d_over_buffer", "image_2d_views_per_frame"]
SKIPPED_BY_POCL3 = [("pocl7", "intermediate_language"), ("intel", "intermediate_language")] + [
    ("intel", name) for name in OVER_BUFFERS
]

# From every family that replays exactly, those that lean most on the driver.
SAMPLE = [
    "overlapping_sub_buffers",
    "reused_handles",
    "every_image_format",
    "mapped_images",
    "several_views_of_one_buffer",
    "non_blocking_then_callback",
    "double_buffered",
    "input_mapped_for_good",
    "use_host_pointer_without_transfers",
    "round_trip",
    "rect_copies",
    "out_of_order_wait_lists",
    "threads_at_once",
    "cloned_kernel",
    "changing_scalar",
    "link_with_library",
    "binary_reloaded",
    "binary_only",
    "ping_pong",
    "delay_line_in_a_kernel",
    "warm_up_then_state_reset",
]


@pytest.fixture(scope="module")
def captured_on(captured):
    def capture(driver, name):
        try:
            return captured(name, DRIVERS[driver])
        except pytest.skip.Exception as reason:
            pytest.fail(f"{driver} was chosen for having what {name} needs, but: {reason}")

    return capture


def compile_on(driver, app, directory, *options):
    compiled = directory / "compiled.thneed"
    support.run([support.THNEED, "compile", app.model, "-o", compiled, *options], only(DRIVERS[driver]))
    return compiled


@pytest.mark.parametrize(
    ("driver", "identity"), [("pocl3", "3.1"), ("pocl7", "7."), ("intel", "2026."), ("oclgrind", "Oclgrind")]
)
def test_each_driver_is_the_one_meant(driver, identity, captured_on):
    [target] = support.read_header(captured_on(driver, "accumulator").model)["targets"]
    assert target["driver"].startswith(identity)


@pytest.mark.sampled(one_in=9)
@pytest.mark.parametrize(
    ("driver", "name"), SKIPPED_BY_POCL3 + [(driver, name) for driver in NEWER for name in SAMPLE]
)
def test_replays_exactly_from_its_binaries(driver, name, captured_on):
    app = captured_on(driver, name)
    app.assert_layout()
    assert REBUILT not in assert_replays_on(DRIVERS[driver], app)


@pytest.mark.parametrize(
    ("driver", "name"),
    [("intel", "unified_shared_memory"), ("intel", "addresses_inside_svm"), ("pocl7", "command_buffer")],
)
def test_extension_of_a_real_driver(driver, name, tmp_path):
    app = habit(name, tmp_path, only(DRIVERS[driver]))
    app.capture()
    assert_replays_on(DRIVERS["pocl3"], app)


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize("name", ["accumulator", "image_2d"])
@pytest.mark.parametrize(("origin", "destination"), list(permutations(DRIVERS, 2)))
def test_model_moves(origin, destination, name, captured_on):
    assert_moves_to(DRIVERS[destination], captured_on(origin, name))


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize("name", OVER_BUFFERS)
@pytest.mark.parametrize("destination", ["pocl3", "oclgrind", "pocl7"])
def test_images_over_buffers_are_emulated(destination, name, captured_on):
    assert_moves_to(DRIVERS[destination], captured_on("intel", name))


def test_image_that_the_driver_takes_is_not_emulated(captured_on):
    """Although the layer states the pitch's alignment in bytes, as Adreno does."""
    app = captured_on("intel", OVER_BUFFERS[0])
    env = only(DRIVERS["intel"]) | {"OPENCL_LAYERS": APPS / "libembedded_layer.so"}
    log = support.run([support.REPLAY, app.model, app.save(app.unseen_frames())], env).stderr
    assert "copied for each use" not in log
    assert "copied for each use" in assert_replays_on(DRIVERS["pocl3"], app)


@pytest.mark.parametrize(("origin", "destination"), list(permutations(NEWER)))
def test_intermediate_language_moves(origin, destination, captured_on):
    assert_moves_to(DRIVERS[destination], captured_on(origin, "intermediate_language"))


@pytest.mark.parametrize(
    ("origin", "destination"), [("pocl3", "pocl7"), ("pocl7", "pocl3"), ("intel", "pocl3")]
)
def test_binary_is_never_given_to_another_driver(origin, destination, captured_on):
    app = captured_on(origin, "binary_only")
    assert_refused_on(DRIVERS[destination], app, app.model)


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize(
    ("origin", "second", "name"),
    [
        ("pocl3", "intel", "accumulator"),
        ("pocl3", "pocl7", "accumulator"),
        ("intel", "pocl3", OVER_BUFFERS[0]),
    ],
)
class TestCompile:
    def test_adds_binaries_and_keeps_the_first(self, origin, second, name, captured_on, tmp_path):
        app = captured_on(origin, name)
        compiled = compile_on(second, app, tmp_path)
        assert len(support.read_header(compiled)["targets"]) == 2
        for driver in (origin, second):
            assert REBUILT not in assert_replays_on(DRIVERS[driver], app, compiled)

    def test_stripped_model_runs_only_there(self, origin, second, name, captured_on, tmp_path):
        app = captured_on(origin, name)
        stripped = compile_on(second, app, tmp_path, "--strip")
        assert REBUILT not in assert_replays_on(DRIVERS[second], app, stripped)
        assert_refused_on(DRIVERS[origin], app, stripped)


def test_accepted_program_scope_variables_stay_a_warning(captured_on):
    app = captured_on("intel", "program_scope_variable")
    assert any("global variables" in warning for warning in support.read_header(app.model)["warnings"])
    assert_replays_on(DRIVERS["intel"], app)
