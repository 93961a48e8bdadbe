"""The shim compares an app with its model for as long as it runs. The apps wait for one in mid-run."""

import re
import struct

import pytest
import support
from apps.runner import APPS, BLOCK, habit, lines_with
from test_entries import SCHEDULES, assert_replays
from test_habits import EXACT, FED_BACK, HOST_STEPS
from test_numbers import ON_PICTURES_ALONE

FRAMES, LATE = 160, 120
WITHDREW = "thneed: withdrew "
# These give no model while they wait for it.
NEVER_WATCHED = {"all_frames_in_flight", "state_without_inputs"}
# These end on another kind of frame, or have threads that race, so the shim may have to record them again.
UNSTEADY = re.compile("double_buffered|statistics_read_at_exit|thread")


def watched(name, directory, count=FRAMES, env=None):
    """Gives the app, and what the capture said."""
    app = habit(name, directory, env)
    return app, app.record(app.random_frames(count), {"APP_AWAITS": app.model, "THNEED_FRAMES": 24})


@pytest.mark.sampled(one_in=12)
@pytest.mark.parametrize(
    "name", [name for name in [*EXACT, *FED_BACK, *HOST_STEPS] if name not in NEVER_WATCHED]
)
def test_steady_app_keeps_its_model(name, tmp_path):
    app, stderr = watched(name, tmp_path)
    assert app.model.exists()
    if name in EXACT:
        frames = app.unseen_frames()
        # Until the app ends, an output that it uploads for the next frame looks like one that is fed back.
        options = ["--close-loop"] if "fed back" in stderr else []
        support.assert_same_bytes(app.replay(frames, *options), app.run(frames).output, sum(app.outputs))
    if not UNSTEADY.search(name):
        assert len(lines_with("thneed: wrote ", stderr)) == 1, stderr
        assert WITHDREW not in stderr


def test_journal_stops_growing(tmp_path):
    sizes = []
    for count in (FRAMES, 20 * FRAMES):
        app, _ = watched("a_bit_of_everything", tmp_path, count, {"THNEED_KEEP_JOURNAL": 1})
        sizes.append(app.journal.stat().st_size)
        app.model.unlink()
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.parametrize(
    "name", ["late_scalar", "late_scalar_once", "late_scalar_with_ping_pong", "late_scalar_with_new_objects"]
)
@pytest.mark.parametrize("layers", [None, APPS / "libcopying_layer.so"], ids=["shared", "copying"])
@pytest.mark.sampled(one_in=3)
def test_scalar_that_changes_late_becomes_an_input(name, layers, tmp_path):
    app, stderr = watched(name, tmp_path, env={"OPENCL_LAYERS": layers})
    assert WITHDREW in stderr and f"changed it in frame {LATE}" in stderr
    frames = app.random_frames(FRAMES, seed=2)
    has_changed = (
        (lambda number: number == LATE) if name == "late_scalar_once" else (lambda number: number >= LATE)
    )
    with_scalars = [frame + struct.pack("I", 2 + has_changed(number)) for number, frame in enumerate(frames)]
    support.assert_same_bytes(app.replay(with_scalars), app.run(frames).output, BLOCK)


@pytest.mark.parametrize("name", ["late_weights", "late_parameter", "late_weights_in_a_host_pointer"])
def test_upload_that_changes_late_becomes_an_input(name, tmp_path):
    app, stderr = watched(name, tmp_path)
    assert WITHDREW in stderr and f"in frame {LATE}" in stderr
    assert support.required_sizes(support.read_header(app.model)["inputs"]) == [BLOCK, BLOCK]


@pytest.mark.parametrize("name", ["late_patch_of_a_round_trip", "late_patch_of_half_a_round_trip"])
def test_round_trip_that_is_patched_late_becomes_a_host_step(name, tmp_path):
    app, stderr = watched(name, tmp_path)
    assert WITHDREW in stderr
    assert support.read_header(app.model)["stages"] == 2


@pytest.mark.parametrize(
    "name",
    [
        "late_launch",
        "late_omission",
        "late_offset",
        "late_binding",
        "late_read",
        "late_clear_omitted",
        "late_user_event_that_cancels",
    ],
)
def test_model_that_cannot_be_widened_is_withdrawn(name, tmp_path):
    app, stderr = watched(name, tmp_path)
    assert not app.model.exists(), stderr
    (withdrawal,) = lines_with(WITHDREW, stderr)
    assert support.NO_MODEL in stderr.partition(withdrawal)[2]
    assert name == "late_user_event_that_cancels" or any(
        f"around frame {number} " in withdrawal for number in (LATE, LATE + 1)
    )


def test_older_model_comes_back(tmp_path):
    app = habit("late_launch", tmp_path)
    app.model.write_bytes(b"an older model")
    env = {"APP_AWAITS": app.journal, "THNEED_KEEP_JOURNAL": 1, "THNEED_FRAMES": 24}
    assert WITHDREW in app.record(app.random_frames(FRAMES), env)
    assert app.model.read_bytes() == b"an older model"


@pytest.mark.parametrize("is_slow", [False, True], ids=["fast", "slow"])
@pytest.mark.parametrize("name", ["slow_loading", "slow_loading_of_weights"])
def test_model_does_not_depend_on_how_fast_the_app_loads(name, is_slow, tmp_path):
    app = habit(name, tmp_path)
    stderr = app.capture(env={"APP_AWAITS": app.model, "THNEED_FRAMES": 24} if is_slow else {})
    assert (WITHDREW in stderr) == is_slow
    assert list(tmp_path.glob("*thneed*")) == [app.model]
    app.assert_layout()
    app.assert_replays()


@pytest.mark.parametrize("name", ["late_size", "late_kernel"])
def test_other_work_from_then_on_becomes_an_entry_point(name, tmp_path):
    app, stderr = watched(name, tmp_path)
    header = support.read_header(app.model)
    assert WITHDREW in stderr and (len(header["entries"]), header["schedule"]) == (2, [])


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("name", [*ON_PICTURES_ALONE, *SCHEDULES, "second_net_by_the_data"])
def test_app_whose_frames_differ_keeps_its_model(name, tmp_path):
    app = habit(name, tmp_path)
    env = {"APP_PAUSE": 4000, "APP_HURRIES_ON": app.model, "THNEED_KEEP_JOURNAL": 1}
    stderr = app.run(app.random_frames(6000), support.capture_env(app.model, env)).stderr
    assert app.model.exists(), stderr
    # A pair of frames that was not recorded, or a count that was never so high, has the app recorded again.
    assert len(lines_with(WITHDREW, stderr)) <= 2 * ("detections" in name), stderr
    # With empty caches, PoCL compiles for each size of a launch for as long as this app runs.
    assert app.journal.stat().st_size < 6000 * BLOCK or name == "launch_over_the_detections"
    if name != "second_net_by_the_data":
        assert_replays(app)


@pytest.mark.parametrize(
    "name", ["counter_that_stops_late", "sum_that_is_clamped_late", "pair_that_is_patched_late"]
)
def test_rule_that_breaks_late_is_given_up(name, tmp_path):
    app, stderr = watched(name, tmp_path)
    header = support.read_header(app.model)
    assert WITHDREW in stderr and len(support.required_sizes(header["inputs"])) == 2


@pytest.mark.parametrize("name", ["rare_reset", "second_net_now_and_then"])
def test_rare_entry_point_gets_its_schedule(name, tmp_path):
    app = habit(name, tmp_path)
    env = {"APP_AWAITS": app.model, "THNEED_FRAMES": 24, "APP_PAUSE": 3000}
    app.run(app.random_frames(1500), support.capture_env(app.model, env))
    assert_replays(app, 400)
