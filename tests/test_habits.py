"""Each habit of real OpenCL apps is captured on some frames and must replay exactly on others."""

import re
import shutil

import pytest
import support
from apps.runner import ACCEPTED, APPS, BLOCK, all_habits, habit, lines_with

MEGABYTE = 1 << 20
NOT_PLAINLY_REPLAYED = {
    "feedback",
    "host_steps",
    "unrecordable",
    "irregular",
    "misleading",
    "late_changes",
    "entries",
    "numbers",
    "pointers",
    "embedded",
}
EXACT = [name for name, entry in all_habits().items() if entry["family"] not in NOT_PLAINLY_REPLAYED]

# The bytes of each output that return as the next frame's last input.
FED_BACK = {"output_fed_back": BLOCK, "slice_fed_back": BLOCK // 2, "feedback_alone": BLOCK}

# The number of stages, and the kernels on either side of the first step.
HOST_STEPS = {
    "mean_returns_as_scalar": (2, "total|scramble"),
    "layer_on_the_host": (2, "blend|scramble"),
    "layer_in_a_map": (2, "blend|scramble"),
    "one_byte_patched": (2, "blend|scramble"),
    "two_host_steps": (3, "blend|scramble"),
    "look_alike_stages": (2, "blend"),
}


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("name", EXACT)
def test_replays_exactly(name, captured):
    app = captured(name)
    app.assert_layout()
    if name not in ACCEPTED:
        assert not support.read_header(app.model).get("warnings"), app.messages
    frames = app.unseen_frames()
    expected = app.run(frames).output
    # The headers and caches that the app made must not be needed any more.
    shutil.rmtree(app.workplace)
    support.assert_same_bytes(app.replay(frames), expected, sum(app.outputs))


@pytest.mark.sampled(one_in=6)
@pytest.mark.parametrize(
    "name",
    [
        "map_and_unmap",
        "mapped_host_pointers",
        "non_blocking_maps_at_offsets",
        "read_write_maps",
        "pinned_staging",
        "use_host_pointer_per_frame",
        "host_pointer_freed_by_callback",
        "host_pointer_weights_and_scratch",
        "host_pointers_transferred_to_themselves",
        "flags_cleared_through_a_map",
        "non_blocking_then_callback",
        "calls_that_fail",
        "write_from_a_map_in_flight",
        "map_filled_beside_a_copy_in_flight",
        "host_pointers_migrated",
        "host_pointer_synchronized_by_a_passing_map",
        "released_while_mapped",
        "blocking_write_after_a_read_in_flight",
    ],
)
def test_device_with_memory_of_its_own(name, tmp_path):
    app = habit(name, tmp_path, {"OPENCL_LAYERS": APPS / "libcopying_layer.so"})
    app.capture()
    assert not support.read_header(app.model).get("warnings")
    app.assert_layout()
    app.assert_replays()


@pytest.mark.sampled(one_in=7)
@pytest.mark.parametrize("order", ["aabbccdd", "aaaabcde", "abcdeeee", "abababab"])
@pytest.mark.parametrize(
    "name",
    ["blocking", "map_and_unmap", "input_mapped_for_good", "use_host_pointer_per_frame", "changing_scalar"],
)
def test_recording_with_repeated_inputs(name, order, tmp_path):
    app = habit(name, tmp_path)
    frames = app.random_frames()
    app.capture([frames[ord(letter) - ord("a")] for letter in order])
    app.assert_layout()
    app.assert_replays()


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "name", ["ping_pong", "state_updated_after_the_read", "double_buffered_launches", "histogram", "solver"]
)
def test_short_recording(name, count, tmp_path):
    app = habit(name, tmp_path)
    app.capture(app.random_frames(count), {"THNEED_ACCEPT": "few-frames" if count == 2 else None})
    app.assert_layout()
    app.assert_replays()


@pytest.mark.sampled(one_in=5)
@pytest.mark.parametrize("limit", ["90K", "91K", "92K"])
@pytest.mark.parametrize(
    "name",
    ["detector", "ring_and_ping_pong", "input_kept_for_the_next_frame", "set_up_like_the_end_of_a_frame"],
)
def test_recording_that_stops_in_mid_frame(name, limit, tmp_path):
    app = habit(name, tmp_path)
    app.capture(app.random_frames(200), {"THNEED_JOURNAL_LIMIT": limit})
    app.assert_layout()
    app.assert_replays()


def test_tuning_loop_is_not_counted_as_frames(captured):
    assert " 8 frames verified" in captured("tuning_loop").messages


def test_recording_of_one_input_over_and_over(tmp_path):
    app = habit("blocking", tmp_path)
    app.capture(app.random_frames(1) * 8)
    app.assert_layout()
    app.assert_replays()


@pytest.mark.parametrize("name", ["warm_up_frames", "warm_up_then_state_reset", "tuning_loop"])
def test_start_up_does_not_use_up_the_frame_limit(name, tmp_path):
    app = habit(name, tmp_path)
    app.capture(env={"THNEED_FRAMES": 4})
    app.assert_layout()
    app.assert_replays()


def test_ordinary_app_gets_a_report_and_no_warning(captured):
    app = captured("blocking")
    assert lines_with("thneed: ", app.messages)
    assert support.WARNING not in app.messages
    assert support.read_header(app.model)["stages"] == 1


def test_constant_upload_is_an_optional_input(captured):
    inputs = support.read_header(captured("constant_parameter_upload").model)["inputs"]
    assert [slot["size"] for slot in inputs if slot.get("optional")] == [BLOCK]


@pytest.mark.parametrize("name", ["round_trip", "unchanged_map"])
def test_look_at_hidden_layer_is_an_optional_output(name, captured):
    outputs = support.read_header(captured(name).model)["outputs"]
    assert [slot["size"] for slot in outputs if slot.get("optional")] == [BLOCK]


def test_round_trip_becomes_a_device_copy(captured):
    header = support.read_header(captured("round_trip").model)
    assert "copy" in [command["op"] for command in header["commands"]]
    assert len(header["inputs"]) == 1


@pytest.mark.parametrize("name", ["first_frame_differs", "tuning_loop", "rotating_pool", "double_buffered"])
def test_model_holds_one_steady_frame(name, captured):
    operations = [command["op"] for command in support.read_header(captured(name).model)["commands"]]
    assert operations.count("launch") == (2 if name == "rotating_pool" else 1)


def test_scratch_is_not_stored(captured):
    app = captured("large_scratch")
    assert app.model.stat().st_size < 2 * MEGABYTE, "the scratch buffer has 4 MB"


def test_roles_within_a_large_buffer(captured):
    header = support.read_header(captured("large_arena").model)
    (arena,) = header["allocations"]
    changing = [(part["role"], part["size"]) for part in arena["ranges"] if part["role"] != "weights"]
    assert changing == [("scratch", BLOCK), ("scratch", BLOCK), ("state", BLOCK)]
    assert header["inputs"][0]["preserved"]


def test_equal_weights_are_stored_once(captured):
    app = captured("equal_weights")
    assert MEGABYTE < app.model.stat().st_size < 2 * MEGABYTE, "there are four equal tables of 1 MB"


@pytest.mark.parametrize("name", ["program_per_frame", "binary_reloaded", "builds_that_fail"])
def test_one_program_is_stored(name, captured):
    assert len(support.read_header(captured(name).model)["programs"]) == 1


def test_source_that_looks_for_files_is_not_stored(captured):
    assert lines_with("stored without source", captured("header_looked_for").messages)


@pytest.mark.parametrize("name", FED_BACK)
def test_feedback_is_reported_and_replay_closes_the_loop(name, captured):
    app = captured(name)
    assert re.search(r"fed back|feeds? back|feedback", app.messages)
    inputs = support.read_header(app.model)["inputs"]
    assert [slot["size"] for slot in inputs if "feedback" in slot] == [FED_BACK[name]]
    app.assert_replays("--close-loop")


@pytest.mark.parametrize("name", ["output_fed_back", "slice_fed_back"])
def test_open_loop_takes_the_fed_back_input_from_the_file(name, captured):
    app = captured(name)
    frames = app.unseen_frames()
    outputs = app.run(frames).output
    # The app's first state is its secret, so this starts at its second frame.
    rest = [
        frames[number] + outputs[number * BLOCK - FED_BACK[name] : number * BLOCK]
        for number in range(1, len(frames))
    ]
    support.assert_same_bytes(app.replay(rest), outputs[BLOCK:], BLOCK)


@pytest.mark.parametrize("name", HOST_STEPS)
def test_host_step_is_located_and_replay_refuses(name, captured, tmp_path):
    stages, kernels = HOST_STEPS[name]
    app = captured(name)
    report = "\n".join(lines_with("host step", app.messages))
    assert re.search(r"launch \d+", report)
    assert re.search(kernels, report)
    assert support.read_header(app.model)["stages"] == stages

    output = tmp_path / "replayed.bin"
    result = support.run(
        [support.REPLAY, app.model, app.save(app.unseen_frames()), "-o", output], check=False
    )
    assert result.returncode > 0
    assert "host step" in result.stderr
    assert not output.exists()
