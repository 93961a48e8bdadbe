"""What cannot be replayed gets a message that names the cause, and the app runs on unharmed."""

import re

import pytest
import support
from apps.runner import BLOCK, MOCK_LAYER, RECORDED_FRAMES, habit, lines_with

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}

# Either the feature or the function that gave it away may be named.
CAUSES = {
    "shared_virtual_memory": "SVM",
    "unified_shared_memory": "USM|clHostMemAllocINTEL|clSetKernelArgMemPointerINTEL",
    "pipe_between_kernels": "pipe",
    "device_side_enqueue": "device-side|device queue",
    "native_kernel": "native ?kernel",
    "gl_buffer": r"\bGL\b|OpenGL|clCreateFromGLBuffer",
    "dma_buf_by_properties": "dma.buf",
    "dma_buf_by_arm_import": "dma.buf|clImportMemoryARM",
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


@pytest.mark.parametrize("name", ["growing_launch_count", "growing_launch_size"])
def test_frames_that_never_repeat(name, tmp_path):
    app = habit(name, tmp_path)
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


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize("taken_in", [(2,), (5,), (3, 4, 9), (2 * RECORDED_FRAMES - 2,)], ids=str)
@pytest.mark.parametrize(
    "name",
    ["branch_on_read_back", "branch_on_input", "branch_that_reloads_weights", "branch_that_picks_weights"],
)
def test_branch_taken_while_recording_is_never_passed_over(name, taken_in, tmp_path):
    app = habit(name, tmp_path)
    frames = app.random_frames(2 * RECORDED_FRAMES)
    for number in taken_in:
        frames[number] = app.rare_frame()
    stderr = app.record(frames)
    assert (support.WARNING if app.model.exists() else support.NO_MODEL) in stderr


# What the warning must say about each.
MISLEADING = {
    "first_input_uploaded_as_reference": "first input",
    "part_of_first_input_as_reference": "first input",
    "reference_computed_from_first_input": "first input",
    "first_input_only_primes": "first input",
    "offset_picked_by_the_data": "offset",
    "details_read_now_and_then": "in only 1 of 8 frames",
    "state_read_before_the_launch": "in only 7 of 8 frames",
    "reset_that_changes_nothing_yet": "in only 2 of 8 frames",
    "first_input_made_on_the_device": "in only 7 of 8 frames",
    "step_repeated_at_the_hosts_whim": "only one step of the app's",
}


@pytest.mark.parametrize("name", MISLEADING)
def test_model_that_fits_the_recorded_frames_only_gets_a_warning(name, tmp_path):
    app = habit(name, tmp_path)
    frames = app.random_frames()
    frames[5] = app.rare_frame()
    assert lines_with(MISLEADING[name], "\n".join(lines_with(support.WARNING, app.capture(frames))))


@pytest.mark.parametrize("count", [2, 3, RECORDED_FRAMES])
def test_read_of_varying_size_is_never_passed_over(count, tmp_path):
    app = habit("read_of_varying_size", tmp_path)
    stderr = app.record(app.random_frames(count))
    assert (support.WARNING if app.model.exists() else support.NO_MODEL) in stderr


def test_unwritten_padding_does_not_cost_the_model(tmp_path):
    app = habit("output_with_unwritten_padding", tmp_path)
    app.run(app.random_frames(), support.capture_env(app.model))
    frame = app.unseen_frames()[:1]
    support.assert_same_bytes(app.replay(frame)[: BLOCK // 2], app.run(frame).output[: BLOCK // 2])


def test_short_last_frame_is_left_out(tmp_path):
    app = habit("short_last_frame", tmp_path)
    assert "last frame" in "".join(lines_with(support.WARNING, app.capture()))
    app.assert_layout()
    frames = app.unseen_frames()
    support.assert_same_bytes(app.replay(frames[:-1]), app.run(frames).output[:-BLOCK])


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


def test_branch_not_taken_after_a_read_back_gets_a_warning(tmp_path):
    assert support.WARNING in habit("branch_on_read_back", tmp_path).capture()


def test_non_deterministic_kernel_gets_a_model_and_the_size_of_the_difference(tmp_path):
    app = habit("non_deterministic_kernel", tmp_path)
    frames = app.random_frames()
    if app.run(frames).output == app.run(frames).output:
        pytest.skip("buffers have the same address in every run")
    stderr = app.run(frames, support.capture_env(app.model)).stderr
    warnings = "\n".join(lines_with(support.WARNING, stderr)).replace(str(tmp_path), "")
    assert "differ" in warnings
    assert re.search(r"\d", warnings)

    # Only a frame's first word is not deterministic.
    frame = app.unseen_frames()[:1]
    support.assert_same_bytes(app.replay(frame)[4:], app.run(frame).output[4:])


@pytest.mark.thorough
def test_read_that_may_begin_the_frame_gets_a_warning_when_the_recording_is_cut(tmp_path):
    app = habit("state_read_before_the_launch", tmp_path)
    stderr = app.capture(app.random_frames(20000), env={"THNEED_JOURNAL_LIMIT": "300K"})
    assert lines_with("one frame ahead", stderr)


def test_two_frames_get_a_warning(tmp_path):
    app = habit("state_read_before_the_launch", tmp_path)
    assert lines_with("two frames are too few", app.capture(app.random_frames(2)))
