"""What cannot be replayed gets a message that names the cause, and the app runs on unharmed."""

import re

import pytest
import support
from apps.runner import MOCK_LAYER, habit, lines_with

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}

# Either the feature or the function that gave it away may be named.
CAUSES = {
    "pipe_between_kernels": "pipe",
    "device_side_enqueue": "device-side|device queue",
    "native_kernel": "native ?kernel",
    "gl_buffer": r"\bGL\b|OpenGL|clCreateFromGLBuffer",
    "vendor_extension": "clEnqueueStampMOCK",
    "memory_by_vendor_flag": "memory flags",
    "sampler_with_mipmaps": "sampler",
    "launch_that_fails_on_the_device": "failed on the device",
    "map_behind_a_launch_that_fails": "failed on the device",
    "reads_that_partly_overlap": "part of an earlier",
    "read_into_a_map_that_ends": "map that ends",
}


def assert_refused(app, stderr, cause):
    refusals = lines_with(support.NO_MODEL, stderr)
    assert len(refusals) == 1, stderr
    # The paths in a message hold the test's name, which would match most causes.
    assert re.search(cause, refusals[0].replace(str(app.directory), ""), re.IGNORECASE), refusals[0]
    assert not app.model.exists()


@pytest.mark.parametrize("name", CAUSES)
def test_unrecordable_feature_is_named(name, tmp_path):
    app = habit(name, tmp_path, {"OPENCL_LAYERS": MOCK_LAYER})
    assert_refused(app, app.record(), CAUSES[name])


def test_refusal_keeps_the_journal_and_an_older_model(tmp_path):
    app = habit("native_kernel", tmp_path)
    app.model.write_bytes(b"an older model")
    assert support.NO_MODEL in app.record()
    assert app.model.read_bytes() == b"an older model"
    assert app.journal.exists()


def test_frames_that_never_repeat(tmp_path):
    app = habit("growing_launch_count", tmp_path)
    assert_refused(app, app.record(), "repeat")


def test_frame_that_spans_devices(tmp_path):
    app = habit("frame_on_two_devices", tmp_path, TWO_DEVICES)
    assert_refused(app, app.record(), "devices")


def test_program_with_other_options_for_each_device(tmp_path):
    app = habit("options_for_each_device", tmp_path, TWO_DEVICES)
    assert_refused(app, app.record(), "other options")


def test_idle_second_device_is_no_reason_to_refuse(tmp_path):
    app = habit("frame_on_one_of_two_devices", tmp_path, TWO_DEVICES)
    app.capture()
    app.assert_replays()


def test_ring_needs_a_whole_lap(tmp_path):
    app = habit("delay_line_of_sub_buffers", tmp_path)
    assert_refused(app, app.record(), "ring")
    app.capture(app.random_frames(14))
    app.assert_replays()


def test_what_the_trials_do_not_reach_stays_state_or_input(tmp_path):
    app = habit("more_state_than_trials", tmp_path)
    stderr = app.capture(app.random_frames(132))
    assert lines_with("too much state or too many uploads", stderr)
    assert [slot["name"] for slot in support.read_header(app.model)["inputs"]] == ["input0", "parameter0"]
    app.assert_replays()
