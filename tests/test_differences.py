"""Where replay could differ from the app, there is no model, unless the user accepts that by name."""

import re

import pytest
import support
from apps.runner import BLOCK, NOT_PRELOADED, RECORDED_FRAMES, habit, lines_with

# The difference's name, and what the message must say.
DIFFERENCES = {
    "first_input_only_primes": ("first-input", "first input"),
    "state_after_a_blank_frame": ("warm-up", "1 blank frame"),
    "offset_picked_by_the_data": ("uneven-offsets", "offset"),
    "details_read_now_and_then": ("some-reads", "in only 1 of 8 frames, the last time in frame 5"),
    "details_read_in_the_first_frame": ("some-reads", "the last time in frame 0"),
    "state_read_before_the_launch": ("some-reads", "one frame ahead"),
    "reset_that_changes_nothing_yet": ("some-uploads", "in only 2 of 8 frames"),
    "first_input_made_on_the_device": ("some-uploads", "in only 7 of 8 frames"),
    "step_repeated_at_the_hosts_whim": ("repeated-step", "only one step of the app's"),
    "short_last_frame": ("other-work", "after frame 6"),
    "statistics_read_at_exit": ("other-work", "after frame 7"),
    "parameter_picked_from_a_result": ("read-back", "1024 bytes back after launch 0"),
    "solver_with_residuals": ("read-back", "4 bytes back after launch 1"),
}


def refusal(app, frames=None, env=None):
    stderr = app.run(
        frames or app.random_frames(), support.capture_env(app.model, {"THNEED_ACCEPT": None, **(env or {})})
    ).stderr
    assert not app.model.exists(), stderr
    (line,) = lines_with(support.NO_MODEL, stderr)
    return line


def accept(app, name):
    support.run([support.THNEED, "distill", app.journal, "-o", app.model, "--accept", name])
    return support.read_header(app.model)


@pytest.mark.parametrize("name", DIFFERENCES)
def test_difference_costs_the_model_until_it_is_accepted(name, tmp_path):
    difference, phrase = DIFFERENCES[name]
    app = habit(name, tmp_path)
    frames = app.random_frames()
    frames[5] = app.rare_frame()
    line = refusal(app, frames)
    assert phrase in line and line.endswith(f"[{difference}]")
    header = accept(app, difference)
    assert header["warnings"][0] in line
    assert header["state_origin"] == ("data" if difference.startswith("first-") else "setup")


def test_accepting_one_difference_accepts_no_other(tmp_path):
    assert "[read-back]" in refusal(
        habit("branch_on_read_back", tmp_path), env={"THNEED_ACCEPT": "first-input, warm-up"}
    )


@pytest.mark.parametrize("name", ["all", "read", "read-backs"])
def test_unknown_difference_is_an_error(name, tmp_path):
    assert f'"{name}" names no difference' in refusal(
        habit("blocking", tmp_path), env={"THNEED_ACCEPT": name}
    )
    assert support.run([support.THNEED, "record", "--accept", name, "true"], check=False).returncode == 2


def test_record_passes_on_what_is_accepted(tmp_path):
    app = habit("branch_on_read_back", tmp_path)
    recorder = [support.THNEED, "record", "-o", app.model, "--accept", "read-back", "--"]
    app.run(app.random_frames(), NOT_PRELOADED, prefix=recorder)
    assert "[read-back]" in support.read_header(app.model)["warnings"][0]


@pytest.mark.sampled(one_in=5)
@pytest.mark.parametrize("taken_in", [(2,), (5,), (3, 4, 9), (2 * RECORDED_FRAMES - 2,)], ids=str)
@pytest.mark.parametrize("name", ["branch_on_read_back", "branch_on_input", "branch_that_picks_weights"])
def test_branch_taken_while_recording_is_never_passed_over(name, taken_in, tmp_path):
    app = habit(name, tmp_path)
    frames = app.random_frames(2 * RECORDED_FRAMES)
    for number in taken_in:
        frames[number] = app.rare_frame()
    app.record(frames)
    if app.model.exists():
        header = support.read_header(app.model)
        assert len(header["entries"]) > 1 and not header["schedule"] and len(taken_in) > 1
        assert not [port for port in header["inputs"] if port.get("optional")]


def test_weights_that_a_branch_reloads_become_an_input(tmp_path):
    app = habit("branch_that_reloads_weights", tmp_path)
    frames = app.random_frames()
    frames[5] = app.rare_frame()
    assert "again in frame 5" in app.capture(frames)
    assert support.required_sizes(support.read_header(app.model)["inputs"]) == [BLOCK, BLOCK]


@pytest.mark.parametrize("count", [2, 3, RECORDED_FRAMES])
def test_read_of_varying_size_is_never_passed_over(count, tmp_path):
    app = habit("read_of_varying_size", tmp_path)
    refusal(app, app.random_frames(count))


def test_two_frames_are_too_few(tmp_path):
    app = habit("blocking", tmp_path)
    assert "[few-frames]" in refusal(app, app.random_frames(2))


def test_unwritten_padding(tmp_path):
    app = habit("output_with_unwritten_padding", tmp_path)
    assert "[unwritten-bytes]" in refusal(app)
    accept(app, "unwritten-bytes")
    frame = app.unseen_frames()[:1]
    support.assert_same_bytes(app.replay(frame)[: BLOCK // 2], app.run(frame).output[: BLOCK // 2])


def test_non_deterministic_kernel_gets_the_size_of_the_difference(tmp_path):
    app = habit("non_deterministic_kernel", tmp_path)
    assert re.search(r"by up to \d.*\[nondeterminism]", refusal(app))
    accept(app, "nondeterminism")
    # Only a frame's first word is not deterministic.
    frame = app.unseen_frames()[:1]
    support.assert_same_bytes(app.replay(frame)[4:], app.run(frame).output[4:])


@pytest.mark.thorough
def test_read_that_may_begin_the_frame_when_the_recording_is_cut(tmp_path):
    app = habit("state_read_before_the_launch", tmp_path)
    assert "one frame ahead" in refusal(app, app.random_frames(20000), {"THNEED_JOURNAL_LIMIT": "300K"})
