"""Scalars, sizes and offsets that follow a counter, an input or a result need nothing from the user."""

import struct

import pytest
import support
from apps.runner import BLOCK, habit
from test_entries import RECORDED, assert_replays, recorded, replay_error

PROMPT, CACHE_ROWS = 5, 256
ON_PICTURES_ALONE = [
    "frame_counter",
    "two_counters",
    "counter_that_wraps",
    "counter_in_floats",
    "flag_in_every_fourth_frame",
    "rate_of_the_first_frame",
    "sum_returns_as_scalar",
    "pair_returns_as_scalars",
    "last_result_beside_this_one",
    "result_padded_and_joined_to_the_picture",
    "many_detections",
    "few_detections",
    "launch_over_the_detections",
]


def words(*numbers):
    return [struct.pack("I", number) for number in numbers]


@pytest.mark.parametrize("name", ON_PICTURES_ALONE)
def test_user_supplies_the_picture_alone(name, tmp_path):
    app = recorded(name, tmp_path)
    header = support.read_header(app.model)
    assert support.required_sizes(header["inputs"]) == [BLOCK]
    assert header["stages"] == 1 and not header["warnings"] and "entries" not in header
    assert_replays(app, 100)
    support.run([support.THNEED, "verify", app.model])


def test_counter_can_be_given(tmp_path):
    app = recorded("frame_counter", tmp_path)
    frames = app.random_frames(8, seed=2)
    counts = tmp_path / "counts.bin"
    counts.write_bytes(b"".join(words(*range(8, 0, -1))))
    replayed = app.replay(frames[::-1], f"counter0={counts}")
    assert replayed[:BLOCK] == app.run(frames).output[-BLOCK:]


def test_counter_stays_an_input_without_a_proof(tmp_path):
    app = recorded("frame_counter", tmp_path, env={"THNEED_CLANG": "false"})
    assert support.required_sizes(support.read_header(app.model)["inputs"]) == [BLOCK, 4]


def test_offsets_and_lengths_that_grow(tmp_path):
    app = recorded("log_of_rows", tmp_path)
    assert_replays(app, CACHE_ROWS)
    assert f"frame {CACHE_ROWS}: " in replay_error(app, app.save(app.random_frames(CACHE_ROWS + 1)))


def test_position_that_is_an_input_has_a_limit(tmp_path):
    def frames(positions):
        return [
            b"".join(words(7 * position + number**3, position)) for number, position in enumerate(positions)
        ]

    app = habit("position_as_input", tmp_path)
    app.capture(frames([3, 9, 4, 17, 0, 5, 11, 2]))
    unseen = frames([200, 1, CACHE_ROWS - 1, 30])
    support.assert_same_bytes(app.replay(unseen), app.run(unseen).output)
    assert f"input1 is {CACHE_ROWS}, expected less" in replay_error(app, app.save(frames([CACHE_ROWS])))


@pytest.mark.parametrize("name", ["language_model", "language_model_with_prefill"])
def test_language_model_goes_on_from_an_unseen_prompt(name, tmp_path):
    app = habit(name, tmp_path)
    app.capture(words(901, 17, 333, 4, 58, *[0] * (RECORDED - PROMPT)))
    prompt = words(5, 777, 12, 640, 99)
    expected = app.run(prompt + words(*[0] * (200 - PROMPT))).output
    support.assert_same_bytes(app.replay(prompt, "--close-loop", "--frames", 200), expected)
    assert "--frames N" in replay_error(app, app.save(prompt), "--close-loop")
    error = replay_error(app, app.save(prompt), "--close-loop", "--frames", CACHE_ROWS + 1)
    assert f" is {CACHE_ROWS}, expected less" in error
    optimized = tmp_path / "optimized.thneed"
    support.run([support.THNEED, "optimize", app.model, "-o", optimized, "--ignore-timing"])
    support.assert_same_bytes(app.replay(prompt, "--close-loop", "--frames", 200, model=optimized), expected)


def test_prompt_that_is_read_at_once_has_its_recorded_length(tmp_path):
    app = habit("language_model_with_prefill", tmp_path)
    app.capture(words(901, 17, 333, 4, 58, *[0] * (RECORDED - PROMPT)))
    for length in (PROMPT - 1, PROMPT + 1):
        assert "expected" in replay_error(app, app.save(words(*range(length))), "--close-loop", "--frames", 9)


def test_launch_grows_as_far_as_its_buffer_goes(tmp_path):
    app = recorded("growing_launch_size", tmp_path, 8)
    assert_replays(app, 8)
    assert "frame 8: " in replay_error(app, app.save(app.random_frames(9)))
