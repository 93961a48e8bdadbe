"""What a model keeps: all bytes that some input could need, and nothing of the app's changing inputs."""

import json

import numpy as np
import pytest
import support
from apps.runner import BLOCK, all_habits, habit, lines_with
from model_file import ModelFile
from test_habits import EXACT, HOST_STEPS

CONDITIONAL = [name for name, entry in all_habits().items() if entry["family"] == "conditional"]
NO_CLANG = {"THNEED_CLANG": "no-such-clang"}


def assert_replays_from_a_rare_frame(app):
    frames = [app.rare_frame(), *app.unseen_frames()]
    support.assert_same_bytes(app.replay(frames), app.run(frames).output, sum(app.outputs))


@pytest.mark.parametrize("name", CONDITIONAL)
def test_conditional_store_proves_nothing(name, captured):
    captured(name).assert_layout()
    assert_replays_from_a_rare_frame(captured(name))


@pytest.mark.parametrize("name", CONDITIONAL[:4])
def test_without_a_compiler_all_is_kept(name, tmp_path):
    app = habit(name, tmp_path, NO_CLANG)
    assert lines_with("no-such-clang does not run", app.capture())
    assert_replays_from_a_rare_frame(app)


@pytest.mark.parametrize("name", ["held_by_a_conditional_store", "held_by_a_selection"])
def test_held_value_is_state(name, captured):
    ranges = [
        part for entry in support.read_header(captured(name).model)["allocations"] for part in entry["ranges"]
    ]
    assert [part["size"] for part in ranges if part["role"] == "state"] == [BLOCK]


def holds_a_piece(model, data, constants=b""):
    whole = model.read_bytes()
    pieces = (data[start : start + 12] for start in range(0, len(data) - 12, 64))
    return any(piece in whole for piece in pieces if len(set(piece)) > 8 and piece not in constants)


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("name", [*EXACT, *HOST_STEPS])
def test_model_holds_nothing_of_the_apps_frames(name, captured):
    app = captured(name)
    assert not holds_a_piece(app.model, b"".join(app.random_frames()))
    results, others = (app.run(app.random_frames(seed=seed)).output for seed in (1, 2))
    # One app's results are pieces of its initial state, as the input picks them.
    assert name == "state_of_indexes" or not holds_a_piece(app.model, results, constants=others)
    assert support.read_header(app.model)["generated_frames"]


@pytest.mark.parametrize("name", ["image_windows", "large_arena", "double_buffered"])
def test_nor_without_a_compiler(name, tmp_path):
    app = habit(name, tmp_path, NO_CLANG)
    app.capture()
    assert not holds_a_piece(app.model, b"".join(app.random_frames()))
    app.assert_replays()


@pytest.mark.parametrize("keeps", [False, True])
def test_info_says_which_frames_a_model_holds(keeps, tmp_path):
    app = habit("accumulator", tmp_path)
    app.capture(env={"THNEED_KEEP_INPUTS": int(keeps)})
    assert holds_a_piece(app.model, app.random_frames()[2]) == keeps
    text = support.run([support.THNEED, "info", app.model]).stdout
    assert ("3 frames of the app's own inputs" if keeps else "3 frames of generated inputs") in text
    assert "not from its inputs" in text
    facts = json.loads(support.run([support.THNEED, "info", app.model, "--json"]).stdout)
    assert (facts["generated_frames"], facts["state_origin"]) == (not keeps, "setup")
    assert "Verified: 3 " in support.run([support.THNEED, "verify", app.model]).stdout


def test_generated_values_stay_within_the_apps(tmp_path):
    app = habit("blocking", tmp_path)
    random = np.random.default_rng(1)
    app.capture([random.integers(100, 301, BLOCK // 4, np.uint32).tobytes() for _ in range(4)])
    model = ModelFile.read(app.model)
    values = np.frombuffer(
        b"".join(model.blob(frame["inputs"][0]) for frame in model.header["frames"]), np.uint32
    )
    assert values.min() >= 100 and values.max() <= 300 and len(set(values)) > 100


def test_trial_run_that_may_leave_some_of_the_first_input_is_replayed(tmp_path):
    app = habit("first_frame_differs", tmp_path, NO_CLANG)
    app.capture()
    assert support.read_header(app.model)["schedule"] == [[0], [1]]
    assert app.random_frames()[0][:64] not in app.model.read_bytes()
    app.assert_replays()
