"""thneed optimize as a command: its report, its files, its options and its failures."""

import shutil

import numpy as np
import pytest
import support
from apps.runner import lines_with
from optimize.models import PASSES, Model, check, optimize, random_frames, random_values, run_frames
from toolbox.looking import assert_shows_on_a_terminal

ITEMS = 64
SOURCE = """
kernel void scale(global float *y, global const float *x, global const float *w, int shift)
{
    int i = get_global_id(0);
    y[i] = x[i] * w[i + shift];
}"""


def two_layers():
    model = Model(SOURCE)
    x, w = model.input(np.float32, ITEMS), model.weights(random_values(np.float32, 2 * ITEMS, seed=1))
    hidden, y = model.scratch(np.float32, ITEMS), model.scratch(np.float32, ITEMS)
    model.launch("scale", ITEMS, hidden, x, w, 0)
    model.launch("scale", ITEMS, y, hidden, w, ITEMS)
    model.output(y, shape=[8, 8])
    return model


@pytest.fixture
def model(tmp_path):
    return two_layers().save(tmp_path / "model.thneed")


def run_optimize(*arguments, **keys):
    return support.run([support.THNEED, "optimize", *arguments], check=False, **keys)


@pytest.mark.thorough
def test_report_describes_the_files_and_the_result_can_be_optimized_again(model, tmp_path):
    before = model.read_bytes()
    result = optimize(model)
    assert model.read_bytes() == before
    result.assert_same_results()
    result.assert_clean_on_oclgrind()
    for key in ("inputs", "outputs"):
        assert result.header[key] == support.read_header(model)[key]
    assert len(result.header["frames"]) == 3

    report = result.report
    names = [entry["name"] for entry in report["passes"]]
    assert names == [name for name in PASSES if name in names]
    assert report["before"]["seconds"] > 0
    assert [report["before"][key] for key in ("launches", "scratch_bytes", "weights_bytes")] == [2, 768, 512]
    assert report["after"]["launches"] == len(result.launches) == 1
    assert 0 < report["peak_live_bytes"] <= report["after"]["scratch_bytes"]

    again = optimize(result.path)
    again.original = model
    again.assert_same_results()
    again.assert_nothing_refuted()


def test_result_starts_without_compiling(model, tmp_path):
    result = optimize(model, "--only", "bake,local")
    assert result.changes("bake") > 0
    cache = tmp_path / "empty-cache"
    cache.mkdir()
    # A kernel that PoCL compiles at its first launch leaves its bitcode, where one from a binary does not.
    env = {"POCL_CACHE_DIR": cache, "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES": 1}
    frames = support.write_float_frames(tmp_path / "frames.bin", ITEMS, 1, seed=1)
    assert "from source" not in support.run([support.REPLAY, result.path, frames], env).stderr
    assert list(cache.rglob("*.so"))
    assert not list(cache.rglob("parallel.bc"))


def test_progress_names_the_step(model, tmp_path):
    steps = r"\d s: (analysis|tile|dead|fold|merge|fuse|widen|bake|local|memory|submit|last check)"
    assert_shows_on_a_terminal(steps, "optimize", model, "-o", tmp_path / "fast.thneed")


def test_by_default_it_measures_and_ends_with_a_table(model):
    frames = random_frames(model)
    expected = run_frames(model, frames)
    result = run_optimize(model, "-o", model, "--budget", 3, "--skip", "widen,local")
    assert result.returncode == 0, result.stderr
    assert "bake" in result.stdout

    np.testing.assert_array_equal(run_frames(model, frames), expected)


def test_skipped_passes_change_nothing(model):
    result = optimize(model, "--skip", "fuse,widen,local")
    assert [result.changes(name) for name in ("fuse", "widen", "local", "bake")] == [0, 0, 0, 2]


def test_spent_budget_still_leaves_a_model(model):
    result = optimize(model, "--budget", "0.001", ignore_timing=False)
    assert [result.changes(name) for name in ("widen", "bake", "local")] == [0, 0, 0]
    result.assert_same_results()


def test_model_without_recorded_frames(tmp_path):
    result = optimize(two_layers().save(tmp_path / "model.thneed", recorded=0), "--only", "fuse")
    assert result.changes("fuse") == 1
    result.assert_same_results()


def test_model_without_launches(tmp_path):
    model = Model()
    model.output(model.input(np.uint8, 5))
    assert check(model, tmp_path).report["after"]["launches"] == 0


def test_without_clang_it_says_so_and_leaves_sources_alone(tmp_path):
    result = check(two_layers(), tmp_path, env={"THNEED_CLANG": "/nonexistent"})
    assert lines_with("clang", result.stderr)
    assert [launch["kernel"] for launch in result.launches] == ["scale", "scale"]


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ("", ""),
        ("IN", "-o"),
        ("IN IN -o OUT", ""),
        ("IN -o OUT --fast", "--fast"),
        ("IN -o OUT --budget", "budget"),
        *((f"IN -o OUT --budget {value}", "budget") for value in ("soon", "-1", "nan", "1,5")),
        *((f"IN -o OUT --tolerance {value}", "tolerance") for value in ("1%", "-1", "nan", "inf")),
        ("IN -o OUT --only bake,fuze", "fuze"),
        ("IN -o OUT --skip bak", "bak"),
    ],
)
def test_wrong_usage(arguments, culprit, tmp_path):
    result = run_optimize(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 2
    assert culprit in result.stderr
    assert result.stdout == ""
    assert not list(tmp_path.iterdir())


def test_failures_are_named_and_leave_the_old_output(model, tmp_path):
    def edited(name, edit):
        broken = two_layers()
        broken.save(tmp_path / name)
        edit(broken)
        return broken.file.write(tmp_path / name)

    def swap_recorded_outputs(broken):
        first, second, _ = broken.header["frames"]
        first["outputs"], second["outputs"] = second["outputs"], first["outputs"]

    (tmp_path / "text").write_text("not a model")
    (tmp_path / "short").write_bytes(model.read_bytes()[:-1])
    failures = {
        "No such file": [tmp_path / "missing"],
        "not a thneed model": [tmp_path / "text"],
        "truncated": [tmp_path / "short"],
        "abacus": [model, "-d", "abacus"],
        "absent": [edited("no-kernel", lambda broken: broken.header["commands"][1].update(kernel="absent"))],
    }
    folder = tmp_path / "results"
    folder.mkdir()
    output = shutil.copy(model, folder / "old.thneed")
    for phrase, arguments in failures.items():
        result = run_optimize(*arguments, "-o", output, "--json")
        assert (result.returncode, result.stdout) == (2 if "-d" in arguments else 1, ""), result.stderr
        assert phrase in result.stderr
        assert list(folder.iterdir()) == [output]
        assert output.read_bytes() == model.read_bytes()


def test_output_in_a_missing_folder_fails_before_the_search(model, tmp_path):
    result = run_optimize(model, "-o", tmp_path / "missing/out.thneed", "--verbose")
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert "missing/out.thneed" in result.stderr
