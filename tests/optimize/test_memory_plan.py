"""The pass memory: where values lie."""

import itertools

import pytest
import support
from apps.runner import APPS
from optimize.dataflow import (
    WORD,
    N,
    image_over,
    joined,
    new_model,
    pull_trigger,
    role_size,
    stirred,
    words,
)
from optimize.models import check, optimize, random_frames, run_frames

SIZE = 4 * N


def assert_works_in_the_library(result, program, *words):
    """Runs one of the library's test programs on the optimized model, against the original's outputs."""
    frames = random_frames(result.original, 8)
    files = [result.path.with_suffix(suffix) for suffix in (".in", ".out")]
    for file, rows in zip(files, (frames, run_frames(result.original, frames)), strict=True):
        file.write_bytes(b"".join(values.tobytes() for row in rows for values in row))
    assert "PASSED" in support.run([APPS / program, result.path, *files, *words]).stderr


def chain(length):
    model = new_model()
    x = model.input(WORD, N)
    for salt in range(length):
        x = stirred(model, x, salt)
    model.output(x)
    return model


def test_chain_needs_two_values_and_still_binds_without_a_copy(tmp_path):
    result = check(chain(6), tmp_path, "--only", "memory")
    assert role_size(result.header, "scratch") == 2 * SIZE
    result.assert_clean_on_oclgrind()
    assert_works_in_the_library(result, "contracts", "bound_buffers_are_not_copied")
    assert_works_in_the_library(result, "every_way")


@pytest.mark.thorough
def test_ten_thousand_commands_are_planned(tmp_path):
    result = optimize(chain(10_000).save(tmp_path / "model.thneed", recorded=0), "--only", "memory")
    assert role_size(result.header, "scratch") == 2 * SIZE


def test_padded_pools_are_split_into_their_values_and_trimmed(tmp_path):
    model = new_model()
    a, b, c = (model.scratch(WORD, 16 * N) for _ in range(3))
    model.upload(a, count=4 * N)
    model.launch("join", 4 * N, b, a, model.weights(words(1, 16 * N)))
    model.launch("stir", N, c, b, 1)
    model.launch("stir", N, a, c, 2)
    model.launch("join", N, c, a, b)
    model.output(c, count=N)
    result = check(model, tmp_path, "--only", "memory")
    assert [role_size(result.header, role) for role in ("scratch", "weights")] == [8 * SIZE, 4 * SIZE]
    views = result.header["views"]
    assert all(view.get("offset", 0) % 512 == 0 for view in views)
    for launch in result.launches:
        given = [views[argument["view"]] for argument in launch["arguments"] if "view" in argument]
        bounds = sorted((view["allocation"], view.get("offset", 0), view["size"]) for view in given)
        assert all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in itertools.pairwise(bounds))


@pytest.mark.thorough
def test_table_with_indexes_from_data_keeps_all_that_they_can_reach(tmp_path):
    model = new_model()
    y = model.scratch(WORD, N)
    model.launch("look_up", N, y, model.weights(words(1, 64 * N)), model.input(WORD, N), 64 * N)
    model.output(stirred(model, y))
    result = check(model, tmp_path, "--only", "memory")
    assert [role_size(result.header, role) for role in ("scratch", "weights")] == [2 * SIZE, 64 * SIZE]


def test_trimmed_output_that_is_rarely_written_is_not_the_callers_own(tmp_path):
    model = new_model()
    x, y = model.input(WORD, N), model.scratch(WORD, 4 * N)
    model.launch("rarely", N, y, x)
    model.output(y, count=N)
    result = check(model, tmp_path, "--only", "memory", plant=pull_trigger)
    assert role_size(result.header, "scratch") == 2 * SIZE
    read = result.header["commands"][-1]
    allocation = result.header["allocations"][result.header["views"][read["source"]["view"]]["allocation"]]
    assert not read.get("direct")
    assert "blob" in allocation["ranges"][0]  # which is what keeps the runtime from standing in for it


def test_input_that_is_rarely_written_is_not_the_callers_own(tmp_path):
    model = new_model()
    x = model.upload(model.scratch(WORD, 4 * N), count=N, preserved=True)
    model.launch("rarely", N, x, model.input(WORD, N))
    model.output(stirred(model, x))
    header = check(model, tmp_path, "--only", "memory").header
    assert [command.get("direct", False) for command in header["commands"][:2]] == [False, True]
    assert not header["inputs"][0].get("preserved")


def test_launch_that_reads_past_its_view_keeps_its_neighbours(tmp_path):
    model = new_model()
    x, whole, y = model.input(WORD, N), model.scratch(WORD, N), model.scratch(WORD, N)
    model.launch("stir", N // 2, model.view(whole, N // 2, N // 2), x, 1)
    model.launch("stir", N // 2, model.view(whole, 0, N // 2), x, 2)
    model.launch("stir", N, y, model.view(whole, 0, N // 2), 3)
    model.output(y)
    result = check(model, tmp_path, "--only", "dead,memory")
    assert len(result.launches) == 3
    assert role_size(result.header, "scratch") == 2 * SIZE


def test_rotation_of_scratch_goes_and_rotation_of_state_stays(tmp_path):
    model = new_model()
    x, old, new = model.input(WORD, N), model.state(words(1)), model.scratch(WORD, N)
    model.launch("join", N, new, old, x)
    model.output(stirred(model, new))
    model.rotate(x, model.scratch(WORD, N))
    model.rotate(old, new)
    header = check(model, tmp_path, "--only", "memory").header
    assert len(header["rotations"]) == 1
    assert [role_size(header, role) for role in ("state", "scratch")] == [SIZE, 2 * SIZE]


def test_value_survives_a_host_step(tmp_path):
    model = new_model()
    early = stirred(model, model.input(WORD, N))
    model.output(stirred(model, early))
    model.stage = 1
    model.output(joined(model, stirred(model, model.input(WORD, N)), early))
    result = optimize(model.save(tmp_path / "model.thneed"), "--only", "memory")
    assert role_size(result.header, "scratch") == 3 * SIZE


def test_images_share_only_with_their_like(tmp_path):
    model = new_model()
    x = model.input(WORD, N)
    for shape in [(8, 8), (16, 4), (8, 8), (16, 4)]:
        image, y = model.scratch(WORD, N, image=shape), model.scratch(WORD, N)
        model.launch("paint", shape, image, stirred(model, x))
        model.launch("scan", shape, y, image, x)
        x = y
    model.output(x)
    allocations = check(model, tmp_path, "--only", "memory").header["allocations"]
    assert sorted(entry["image"]["extent"] for entry in allocations if "image" in entry) == [[8, 8], [16, 4]]


def test_images_over_buffers_and_rectangles_can_be_pooled(tmp_path):
    model = new_model()
    x, padded, y = model.input(WORD, N), model.scratch(WORD, 2 * N), model.scratch(WORD, N)
    for source, target, pitches in [(stirred(model, x), padded, (64, 128)), (padded, y, (128, 64))]:
        regions = [
            {"view": view.index, "extent": [64, 16], "row_pitch": pitch, "slice_pitch": 16 * pitch}
            for view, pitch in zip((source, target), pitches, strict=True)
        ]
        model.command("copy", source=regions[0], target=regions[1])
    z = model.scratch(WORD, N)
    model.launch("scan", (8, 8), z, image_over(model, stirred(model, y), 8, 8), x)
    model.output(z)
    assert role_size(check(model, tmp_path, "--only", "memory").header, "scratch") <= 4 * SIZE


def test_proven_constants_are_read_only(tmp_path):
    model = new_model()
    x, constant, table = model.input(WORD, N), model.weights(words(1)), model.weights(words(2))
    model.launch("rarely", N, table, x)
    model.output(stirred(model, joined(model, constant, table)))
    allocations = check(model, tmp_path, "--only", "memory", plant=pull_trigger).header["allocations"]
    weights = [entry for entry in allocations if entry["ranges"][0]["role"] == "weights"]
    assert [entry.get("access") for entry in weights] == ["read", None]
