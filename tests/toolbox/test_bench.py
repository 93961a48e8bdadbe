import json

import numpy as np
import pytest
from drivers.moves import OCLGRIND, only
from openpilot.files import DATA
from optimize.models import Model
from toolbox.chains import as_json, thneed
from toolbox.looking import (
    ITEMS,
    SOURCE,
    assert_fails,
    assert_help_names,
    assert_shows_on_a_terminal,
    chain,
    compiled,
    drivers,
    rows,
    seen,
    talker,
)


@pytest.fixture
def model(tmp_path):
    return chain("light", "light").save(tmp_path / "model.thneed", recorded=0)


def test_the_figures_fit_together(model):
    result = as_json("bench", model, "--frames", 200)
    load, latency = result["load_ms"], result["latency_ms"]
    phases = [load[key] for key in ("file", "driver", "programs", "memory_and_kernels")]
    assert min(phases) > 0 and sum(phases) == pytest.approx(load["total"])
    assert result["first_output_ms"] == pytest.approx(load["total"] + result["first_frame_ms"])
    assert 0 < latency["min"] < latency["p50"] < latency["p99"] <= latency["max"]
    assert result["frames_per_second"] == pytest.approx(1000 / latency["mean"])
    assert (result["frames"], result["input"]) == (200, "a made-up input")


def test_latency_waits_for_the_device(model, tmp_path):
    heavy = chain(*["heavy"] * 4).save(tmp_path / "heavy.thneed", recorded=0)
    fast, slow = (
        as_json("bench", path, "-n", count)["latency_ms"]["min"] for path, count in ((model, 200), (heavy, 2))
    )
    assert slow > 5 * fast


@pytest.mark.parametrize("frames", [1, 99, 100])
def test_a_p99_needs_100_frames(frames, model):
    assert (as_json("bench", model, "-n", frames)["latency_ms"]["p99"] is None) == (frames < 100)
    [row] = [row for row in rows(thneed("bench", model, "-n", frames).stdout) if row[0] == "p99"]
    assert (row[1:] == ["-", "too few frames: try --frames 100"]) == (frames < 100)


def test_recorded_frames_come_round_again(tmp_path):
    path = talker(tmp_path / "model.thneed", recorded=[7, 8, 9])
    result = thneed("bench", path, "--warm-up", 2, "--frames", 4, "--json")
    assert seen(result) == [7, 8, 9, 7, 8, 9, 7]
    assert json.loads(result.stdout)["frames"] == 4


@pytest.mark.parametrize("word", ["{}.bin", "input0={}.bin", "{}.npy"])
def test_a_files_last_frame_repeats(word, tmp_path):
    path, frames = talker(tmp_path / "model.thneed", recorded=[7]), np.array([[1], [2]], np.int32)
    frames.tofile(tmp_path / "frames.bin")
    np.save(tmp_path / "frames.npy", frames)
    assert seen(thneed("bench", path, word.format(tmp_path / "frames"), "-w", 0, "-n", 4)) == [1, 2, 2, 2, 2]


def test_whichever_limit_comes_first_ends_it(model):
    assert as_json("bench", model, "--seconds", 0, "--frames", 1000)["frames"] == 1
    assert as_json("bench", model, "--seconds", 500, "--frames", 3)["frames"] == 3


@pytest.mark.parametrize(
    ("stored", "used"),
    [("plain", "plain"), ("gated", "gated"), ("command_buffer", "plain"), ("branches", "plain")],
)
def test_frames_are_submitted_in_the_stored_way(stored, used, model):
    assert as_json("bench", compiled(model, submission=stored), "-n", 2)["submission"] == used


def test_it_says_when_programs_are_built_from_source(model):
    result = thneed("bench", model, "-n", 1)
    assert result.stderr.count("from source") == 1
    assert "1, of which 1 had no binary" in result.stdout
    result = thneed("bench", compiled(model, submission="gated"), "-n", 1)
    assert "from source" not in result.stderr and "no binary" not in result.stdout
    moved = as_json("bench", model, "-n", 1, env=only(OCLGRIND))
    assert (moved["programs_without_binary"], moved["submission"]) == (1, "plain")


def test_memory_grows_with_the_model(model, tmp_path):
    large, size = chain("light", "light"), 200 << 20
    large.fill(large.scratch(np.uint8, size), 1)
    paths = compiled(model), compiled(large.save(tmp_path / "large.thneed", recorded=0))
    before, after = (as_json("bench", path, "-n", 1, "-w", 0)["memory"] for path in paths)
    assert (before["device"], after["device"]) == (3 * 4 * ITEMS, 3 * 4 * ITEMS + size)
    assert 0.7 * size < after["peak_resident"] - before["peak_resident"] < 3 * size


def test_every_stage_runs(tmp_path):
    model = Model(SOURCE)
    for model.stage in (0, 1):
        x = model.weights(np.array([model.stage], np.int32))
        model.launch("say", 1, x)
        model.output(x)
    result = thneed("bench", model.save(tmp_path / "model.thneed"), "-n", 1, "-w", 0)
    assert seen(result) == [0, 1, 0, 1]
    assert "host steps between them are not run" in result.stdout


def test_an_openpilot_file():
    assert as_json("bench", DATA / "tinygrad.thneed", "-n", 2)["frames"] == 2


def test_progress_shows_on_a_terminal(model):
    assert_shows_on_a_terminal(r"\d s: \d+ frames", "bench", model, "--seconds", 1000)


def test_failures(model, tmp_path):
    (tmp_path / "short.bin").write_bytes(bytes(5))
    assert_fails(1, "short.bin", "bench", model, tmp_path / "short.bin")
    assert_fails(2, "no device matches", "bench", model, "--device", "abacus")
    assert_fails(1, "there is no OpenCL device", "bench", model, env=drivers(tmp_path))
    assert_fails(1, "launch 0 (absent)", "bench", chain("absent").file.write(model))


def test_usage(model):
    assert_help_names("bench", "--frames", "--seconds", "--warm-up", "--device")
    assert_fails(2, "expected MODEL", "bench")
    assert_fails(2, "--frames", "bench", model, "--frames", 0)
    assert_fails(2, "--seconds", "bench", model, "--seconds", "-1")
