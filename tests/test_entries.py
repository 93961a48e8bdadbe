"""Apps with several kinds of work become one model with an entry point for each."""

import pytest
import support
from apps.runner import BLOCK, habit, lines_with

RECORDED, UNSEEN = 24, 61
# Each frame's entry points, as the schedule has them, and the sizes of the required inputs and outputs.
SCHEDULES = {
    "second_net_on_the_same_buffer": ([[0], [0], [0, 1]], [BLOCK], [BLOCK, 4]),
    "second_net_on_the_same_picture": ([[0], [0], [0, 1]], [BLOCK], [BLOCK, 4]),
    "second_net_on_the_first_ones_result": ([[0], [0, 1], [0], [0]], [BLOCK], [BLOCK, 4]),
    "second_net_that_loads_late": ([[0], [0, 1], [0]], [BLOCK], [BLOCK, 4]),
    "three_nets_with_their_own_pictures": ([[0], [1], [0], [1], [0], [2]], [BLOCK] * 3, [BLOCK] * 3),
    "reset_by_a_fill": ([[0, 1], [1], [1], [1], [1]], [BLOCK], [BLOCK]),
    "reset_by_an_upload": ([[0], [1], [1], [1], [1]], [BLOCK], [BLOCK]),
    "key_frames": ([[0], [1], [1], [1], [1], [1]], [BLOCK], [BLOCK]),
    "key_frames_with_ping_pong": ([[0], [1], [2], [3], [2], [1]], [BLOCK], [BLOCK]),
    "one_net_at_two_sizes": ([[0], [1], [1], [1], [1]], [BLOCK, BLOCK // 2], [BLOCK, BLOCK // 2]),
}
FIRST_FRAMES = [
    "first_frame_through_another_kernel",
    "first_input_uploaded_as_reference",
    "part_of_first_input_as_reference",
    "reference_computed_from_first_input",
]


def recorded(name, directory, count=RECORDED, env=None):
    app = habit(name, directory)
    app.messages = app.capture(app.random_frames(count), env)
    return app


def assert_replays(app, count=UNSEEN, model=None):
    frames = app.random_frames(count, seed=2)
    support.assert_same_bytes(app.replay(frames, model=model), app.run(frames).output)


def replay_error(app, *arguments):
    result = support.run([support.REPLAY, app.model, *arguments], check=False)
    assert result.returncode == 1
    return result.stderr


@pytest.mark.parametrize("name", SCHEDULES)
def test_replay_follows_the_schedule(name, tmp_path):
    app = recorded(name, tmp_path)
    header = support.read_header(app.model)
    sizes = [support.required_sizes(header[side]) for side in ("inputs", "outputs")]
    assert (header["schedule"], *sizes) == SCHEDULES[name]
    assert header["stages"] == 1 and not header["warnings"] and "entries" in header["requires"]
    assert_replays(app)


@pytest.mark.parametrize("name", FIRST_FRAMES)
def test_first_frame_of_its_own(name, tmp_path):
    app = recorded(name, tmp_path, 8)
    header = support.read_header(app.model)
    assert (header["schedule"], header["repeats"]) == ([[0], [1]], 1)
    assert app.random_frames(8)[0][:64] not in app.model.read_bytes()
    assert_replays(app)


def test_entry_points_that_the_data_picks_have_no_schedule(tmp_path):
    app = recorded("second_net_by_the_data", tmp_path)
    frames = app.random_frames(UNSEEN, seed=2)
    assert "--entry with one of: entry0, entry1" in replay_error(app, app.save(frames))
    assert "it has: entry0, entry1" in replay_error(app, app.save(frames), "--entry", "entry2")
    with_second = [frame for frame in frames if frame[0] % 3 == 0]
    without = [frame for frame in frames if frame[0] % 3]
    support.assert_same_bytes(app.replay(without, "--entry", "entry0"), app.run(without).output)
    support.assert_same_bytes(
        app.replay(with_second, "--entry", "entry0,entry1"), app.run(with_second).output
    )


def test_nets_on_threads(tmp_path):
    app = recorded("two_nets_on_threads", tmp_path, 200)
    header = support.read_header(app.model)
    (first,) = {command.get("entry", 0) for command in header["commands"] if command.get("kernel") == "blend"}
    names = header["entries"][first], header["entries"][1 - first]
    frames = app.random_frames(400, seed=2)
    replayed = app.replay(frames[:300], "--entry", names[0]) + app.replay(frames[300:], "--entry", names[1])
    support.assert_same_bytes(replayed, app.run(frames).output)


def test_each_port_may_have_a_file_of_its_own(tmp_path):
    app = recorded("second_net_on_the_same_picture", tmp_path)
    frames = app.random_frames(9, seed=2)
    outputs = [f"-ooutput{i}={tmp_path / f'{i}.bin'}" for i in (0, 1)]
    support.run([support.REPLAY, app.model, app.save(frames), *outputs])
    expected, lap = app.run(frames).output, 3 * BLOCK + 4
    laps = [expected[start : start + lap] for start in range(0, len(expected), lap)]
    assert (tmp_path / "0.bin").read_bytes() == b"".join(lap[:-4] for lap in laps)
    assert (tmp_path / "1.bin").read_bytes() == b"".join(lap[-4:] for lap in laps)


def test_input_that_ends_within_a_frame(tmp_path):
    app = recorded("one_net_at_two_sizes", tmp_path)
    assert "expected whole frames" in replay_error(app, app.save([bytes(BLOCK + 100)]))


@pytest.mark.parametrize("name", ["reset_by_a_fill", "key_frames", "second_net_that_loads_late"])
def test_tools_take_entry_points(name, tmp_path):
    app = recorded(name, tmp_path)
    optimized, renamed = tmp_path / "optimized.thneed", tmp_path / "renamed.thneed"
    support.run([support.THNEED, "optimize", app.model, "-o", optimized, "--ignore-timing"])
    support.run([support.THNEED, "edit", optimized, "--name", "entry0=net", "-o", renamed])
    assert_replays(app, model=renamed)
    support.run([support.THNEED, "verify", renamed])
    support.run([support.THNEED, "report", renamed, "-o", tmp_path / "report.html"])
    assert "net" in lines_with("schedule", support.run([support.THNEED, "info", renamed]).stdout)[0]
    refused = support.run(
        [support.THNEED, "convert", renamed, "--to", "openpilot", "-o", tmp_path / "export"], check=False
    )
    assert refused.returncode == 1 and "entry points" in refused.stderr


@pytest.mark.parametrize("name", ["first_frames_through_another_kernel", "first_frames_at_another_size"])
def test_change_after_some_frames_is_no_schedule(name, tmp_path):
    header = support.read_header(recorded(name, tmp_path, 8).model)
    assert (len(header["entries"]), header["schedule"]) == (2, [])


def test_accepted_difference_keeps_one_frame(tmp_path):
    app = recorded("first_input_uploaded_as_reference", tmp_path, 8, {"THNEED_ACCEPT": "first-input"})
    header = support.read_header(app.model)
    assert "entries" not in header and header["state_origin"] == "data"
