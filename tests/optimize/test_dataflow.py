"""The passes dead and fold take away what they can prove idle, and nothing else."""

import numpy as np
import pytest
from optimize.dataflow import (
    WORD,
    N,
    image_over,
    joined,
    new_model,
    pull_trigger,
    role_size,
    steps,
    stirred,
    words,
)
from optimize.models import check, optimize


def test_unused_results_go_with_all_that_only_feeds_them(tmp_path):
    model = new_model()
    x, unused_input = model.input(WORD, N), model.input(WORD, N)
    spare, total, y = model.scratch(WORD, N), model.scratch(WORD, N), model.scratch(WORD, N)
    model.copy(spare, stirred(model, unused_input))
    model.launch("add", N, total, spare)  # feeds only itself, in the next frame
    model.fill(y, 7)
    model.launch("stir", N, y, x, 2)
    model.output(y)
    result = check(model, tmp_path, "--only", "dead")
    assert steps(result.header) == ["write", "stir", "read"]
    assert len(result.header["inputs"]) == 2


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize(
    ("kernel", "items"), [("add", N), ("evens", N // 2), ("sometimes", N), ("rarely", N)]
)
def test_bytes_that_may_survive_a_launch_keep_their_writer(kernel, items, tmp_path):
    model = new_model()
    x, y = model.input(WORD, N), model.scratch(WORD, N)
    stirred(model, x)
    model.fill(y, 7)
    model.launch(kernel, items, y, x)
    model.output(y)
    result = check(model, tmp_path, "--only", "dead", plant=pull_trigger)
    assert steps(result.header) == ["write", "fill", kernel, "read"]


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize("role", ["weights", "scratch"])
def test_rare_write_reaches_later_frames_whatever_the_role(role, tmp_path):
    model = new_model()
    x, table = model.input(WORD, N), model.allocate(role, WORD, N, words(1))
    model.output(joined(model, stirred(model, stirred(model, table)), x))
    model.launch("rarely", N, table, x)
    result = check(model, tmp_path, "--only", "dead,fold,memory", plant=pull_trigger)
    assert steps(result.header) == ["write", "stir", "stir", "join", "read", "rarely"]
    assert result.changes("memory")


def test_state_that_no_output_shows_is_still_kept_up(tmp_path):
    model = new_model()
    x, state = model.input(WORD, N), model.state(words(1))
    model.launch("add", N, state, x)
    stirred(model, state)
    model.output(x)
    assert steps(check(model, tmp_path, "--only", "dead").header) == ["write", "add", "read"]


@pytest.mark.thorough
def test_write_that_a_rotation_hands_on_is_used(tmp_path):
    model = new_model()
    x, ring = model.input(WORD, N), [model.scratch(WORD, N) for _ in range(3)]
    model.output(stirred(model, ring[0]))
    model.launch("stir", N, ring[2], x, 3)
    model.launch("count", N, ring[0], 4)  # comes round to the place that the line above overwrites
    model.rotate(*ring)
    assert steps(check(model, tmp_path, "--only", "dead").header) == ["write", "stir", "read", "stir"]


def test_phase_overwrites_only_in_its_own_frames(tmp_path):
    model = new_model()
    x = model.input(WORD, N)
    partly, always = stirred(model, x), stirred(model, x)
    for model.phase in (0, 1):
        model.launch("count", N, always, model.phase)
    model.launch("count", N, partly, 9)
    model.phase = None
    model.output(joined(model, partly, always))
    result = check(model, tmp_path, "--only", "dead")
    assert steps(result.header) == ["write", "stir", "count", "count", "count", "join", "read"]


def test_idle_stage_keeps_one_command(tmp_path):
    model = new_model()
    model.output(stirred(model, model.input(WORD, N)))
    model.stage = 1
    stirred(model, model.input(WORD, N))
    result = optimize(model.save(tmp_path / "model.thneed"), "--only", "dead")
    assert steps(result.header) == ["write", "stir", "read", "write"]


def test_repacked_weights_are_computed_once_although_their_buffer_is_pooled(tmp_path):
    model = new_model()
    x, pool = model.input(WORD, N), model.scratch(WORD, N)
    for seed in (1, 2):
        model.launch("stir", N, pool, stirred(model, model.weights(words(seed))), seed)
        x = joined(model, pool, x)
    model.launch("stir", N, pool, x, 3)
    model.output(pool)
    result = check(model, tmp_path, "--only", "fold")
    assert steps(result.header) == ["write", "join", "join", "stir", "read"]
    assert role_size(result.header, "weights") == 2 * 4 * N


def test_each_reader_of_a_constant_chain_sees_its_own_moment(tmp_path):
    model = new_model()
    x, total = model.input(WORD, N), model.scratch(WORD, N)
    model.fill(total, 3)
    for seed in (1, 2):
        model.launch("add", N, total, model.weights(words(seed)))
        x = joined(model, total, x)
    model.output(x)
    assert steps(check(model, tmp_path, "--only", "fold").header) == ["write", "join", "join", "read"]


def test_constant_that_is_updated_in_place_is_restored_by_a_copy(tmp_path):
    model = new_model()
    x, total = model.input(WORD, N), stirred(model, stirred(model, model.weights(words(1))))
    model.launch("add", N, total, x)
    model.output(total)
    assert steps(check(model, tmp_path, "--only", "fold").header) == ["write", "copy", "add", "read"]


@pytest.mark.thorough
def test_counters_state_and_scalar_inputs_are_no_constants(tmp_path):
    model = new_model()
    x, counter = model.input(WORD, N), model.scratch(WORD, N)
    model.launch("add", N, counter, model.weights(words(1)))
    from_state = stirred(model, model.state(words(2)))
    from_scalar = stirred(model, model.weights(words(3)), model.scalar_input(np.int32))
    constant = stirred(model, model.weights(words(4)))
    for value in (counter, from_state, from_scalar, constant):
        x = joined(model, value, x)
    model.output(x)
    result = check(model, tmp_path, "--only", "fold")
    assert steps(result.header) == ["write", "add", "stir", "stir", *["join"] * 4, "read"]


@pytest.mark.thorough
@pytest.mark.parametrize("is_over_buffer", [False, True])
def test_repacked_image_becomes_an_image_of_weights(is_over_buffer, tmp_path):
    model = new_model()
    x, y = model.input(WORD, N), model.scratch(WORD, N)
    if is_over_buffer:
        image = image_over(model, model.scratch(WORD, N), 8, 8)
    else:
        image = model.scratch(WORD, N, image=(8, 8))
    model.launch("paint", (8, 8), image, model.weights(words(1)))
    model.launch("scan", (8, 8), y, image, x)
    model.output(y)
    result = check(model, tmp_path, "--only", "fold")
    assert steps(result.header) == ["write", "scan", "read"]
    (allocation,) = [entry for entry in result.header["allocations"] if "image" in entry]
    assert [entry["role"] for entry in allocation["ranges"]] == ["weights"]


@pytest.mark.parametrize(("access", "launches"), [("read", ["join"]), ("read_write", ["add", "join"])])
def test_unread_kernel_is_known_only_by_its_access_flags(access, launches, tmp_path):
    model = new_model()
    constant = model.scratch(WORD, N)
    model.fill(constant, 1)
    model.launch("add", N, constant, model.weights(words(1), access=access))
    model.output(joined(model, constant, model.input(WORD, N)))
    result = check(model, tmp_path, "--only", "fold", env={"THNEED_CLANG": "false"})
    assert [launch["kernel"] for launch in result.launches] == launches
