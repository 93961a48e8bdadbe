"""--kernels swaps in the user's own sources, under the same checks as any other change, and --tolerance."""

import numpy as np
import pytest
import support
from apps.runner import lines_with
from model_file import ModelFile
from optimize.models import Model, check, optimize, random_frames, run_frames

ITEMS = 64
MARK = "/* the user's own */"


def source(name, body, element="uint"):
    head = f"kernel void {name}(global {element} *y, global const {element} *x, global uint *count)"
    return f"{head}\n{{\nuint i = get_global_id(0);\n{body}\n}}\n"


def model_of(names, body="y[i] = x[i] * FACTOR;", element="uint", dtype=np.uint32):
    """Its kernels share one program."""
    model = Model("".join(source(name, body, element) for name in names), "-DFACTOR=3")
    x = model.input(dtype, ITEMS)
    for name in names:
        y = model.scratch(dtype, ITEMS)
        model.launch(name, ITEMS, y, x, model.state(np.zeros(ITEMS, np.uint32)))
        model.output(y)
    return model


def folder_of(directory, files):
    folder = directory / "my kernels"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


def swapped(result):
    file = ModelFile.read(result.path)

    def is_marked(launch):
        [unit] = file.header["programs"][launch["program"]]["units"]
        return MARK.encode() in file.blob(unit["blob"])

    return {launch["kernel"] for launch in result.launches if is_marked(launch)}


def test_sources_are_taken_as_editors_save_them(tmp_path):
    def own(name):
        return f"{MARK}\n#define TIMES(a, b) \\\n    (b * a)\n" + source(name, "y[i] = TIMES(x[i], FACTOR);")

    files = {
        "windows.cl": "\ufeff" + own("windows").replace("\n", "\r\n"),
        "unended.cl": own("unended") + "// caf\u00e9",
        # What editors and file managers leave beside them
        "windows.cl~": "#error",
        "._windows.cl": "\0\5\26\7",
        "notes.txt": "#error",
    }
    model = model_of(["windows", "untouched", "unended"])
    result = check(model, tmp_path, "--only", "kernels", "--kernels", folder_of(tmp_path, files))
    assert swapped(result) == {"windows", "unended"}
    assert result.changes("kernels") == 2


@pytest.mark.thorough
def test_bad_sources_are_dropped_and_the_search_goes_on(tmp_path):
    right = "y[i] = x[i] * 3; count[i]++;"
    bodies = {
        "unbuildable": "y[i] = ;",
        "crashing": "((volatile global uint *)16)[i] = 1;",
        "hanging": "while (((volatile global uint *)count)[0] < 1000) {}",
        "one_bit_off": right + "y[i] ^= i == 63;",
        "other_state": right + "count[i]++;",
        "wrong_after_20_frames": right + "y[i] += count[i] > 20;",
        "without_a_fault": right,
    }
    files = {f"{name}.cl": MARK + source(name, body) for name, body in bodies.items()}
    files["misnamed.cl"] = MARK + source("another_name", right)
    files["other_arguments.cl"] = MARK + "kernel void other_arguments(global uint *y) {}"
    names = [name.removesuffix(".cl") for name in files]
    result = check(
        model_of(names, right), tmp_path, "--only", "kernels", "--kernels", folder_of(tmp_path, files)
    )
    assert swapped(result) == {"without_a_fault"}
    warnings = "\n".join(lines_with("warning", result.stderr))
    assert [name for name in names if name not in warnings] == ["without_a_fault"]


def test_source_that_knows_only_the_recorded_frames_is_dropped(tmp_path):
    model = model_of(["memorized"])
    path = model.save(tmp_path / "model.thneed")
    known = " || ".join(f"x[0] == {inputs[0][0]}u" for inputs in random_frames(path, 3, seed=1))
    own = MARK + source("memorized", f"y[i] = {known} ? x[i] * 3 : 0;")
    result = optimize(path, "--only", "kernels", "--kernels", folder_of(tmp_path, {"memorized.cl": own}))
    assert swapped(result) == set()


@pytest.mark.thorough
def test_later_passes_go_by_the_new_source(tmp_path):
    """Unlike the original, it depends on the size of its groups."""
    model = model_of(["grouped"])
    model.header["commands"][1]["local"] = [16]
    own = source("grouped", "y[i] = x[i] * 77 == 77077 ? get_local_id(0) : x[i] * 3;")
    folder = folder_of(tmp_path, {"grouped.cl": own})
    result = check(model, tmp_path, "--only", "kernels,local", "--kernels", folder)
    [[y]] = run_frames(result.path, [[np.full(ITEMS, 1001, np.uint32)]])
    np.testing.assert_array_equal(y, np.arange(ITEMS) % 16)


@pytest.mark.thorough
def test_source_is_linked_if_the_original_was(tmp_path):
    """Built in one step, PoCL would flush its denormals, which no check's inputs need show."""
    body = "y[i] = x[i] * 77 == 77077 ? as_uint(as_float(x[i]) * 2) : x[i];"
    model = model_of(["linked"], body)
    program = model.header["programs"][0]
    program["linked"], program["options"], program["units"][0]["options"] = True, "", "-cl-denorms-are-zero"
    path, folder = (
        model.save(tmp_path / "model.thneed"),
        folder_of(tmp_path, {"linked.cl": MARK + source("linked", body)}),
    )
    result = optimize(path, "--only", "kernels", "--kernels", folder)
    assert swapped(result) == {"linked"}
    frames = [[np.full(ITEMS, 1001, np.uint32)]]
    np.testing.assert_array_equal(run_frames(result.path, frames), run_frames(path, frames))


@pytest.mark.thorough
def test_source_that_prints_still_runs(tmp_path):
    """The driver's macro keeps the optimizer from reading the kernel."""
    model = Model(source("quiet", "y[i] = x[i];"))
    unread = model.scratch(np.uint32, ITEMS)
    model.launch("quiet", ITEMS, unread, model.input(np.uint32, ITEMS), unread)
    model.output(model.input(np.uint32, ITEMS))
    body = '#ifdef POCL_DEVICE_ADDRESS_BITS\ny[i] = x[i]; if (x[i] * 77 == 77077) printf("seen\\n");\n#endif'
    folder = folder_of(tmp_path, {"quiet.cl": source("quiet", body)})
    result = optimize(model.save(tmp_path / "model.thneed"), "--only", "kernels,dead", "--kernels", folder)
    np.arange(1001, 1001 + 2 * ITEMS, dtype=np.uint32).tofile(tmp_path / "frame.bin")
    command = [support.REPLAY, result.path, tmp_path / "frame.bin", "-o", tmp_path / "outputs.bin"]
    assert support.run(command).stdout == "seen\n"


@pytest.mark.parametrize(("folder", "culprit"), [("my kernels", "tripel"), ("missing", "missing")])
def test_unknown_kernel_or_folder_is_an_error(folder, culprit, tmp_path):
    folder_of(tmp_path, {"tripel.cl": source("tripel", "")})
    model, output = model_of(["triple"]).save(tmp_path / "model.thneed", recorded=0), tmp_path / "out.thneed"
    command = [support.THNEED, "optimize", model, "-o", output, "--kernels", tmp_path / folder]
    result = support.run(command, check=False)
    assert result.returncode == 1
    assert culprit in result.stderr
    assert not output.exists()


INEXACT = {
    "close": "y[i] = x[i] * 1000.01f;",
    "far": "y[i] = x[i] * 1001;",
    "not_a_number": "y[i] = i == 63 ? NAN : x[i] * 1000;",
    "infinite": "y[i] = i == 63 ? INFINITY : x[i] * 1000;",
}


@pytest.mark.thorough
@pytest.mark.parametrize(("options", "accepted"), [([], set()), (["--tolerance", "1e-4"], {"close"})])
def test_tolerance_is_relative_and_off_by_default(options, accepted, tmp_path):
    model = model_of(INEXACT, "y[i] = x[i] * 1000;", "float", np.float32).save(tmp_path / "model.thneed")
    files = {f"{name}.cl": MARK + source(name, body, "float") for name, body in INEXACT.items()}
    result = optimize(model, "--only", "kernels", "--kernels", folder_of(tmp_path, files), *options)
    assert swapped(result) == accepted
    assert any("tolerance" in warning for warning in result.header["warnings"]) == bool(options)
    frames = random_frames(model)
    np.testing.assert_allclose(run_frames(result.path, frames), run_frames(model, frames), rtol=1e-4)


@pytest.mark.thorough
def test_tolerance_leaves_integers_exact(tmp_path):
    own = {"counts.cl": MARK + source("counts", "y[i] = x[i] * 3 ^ 1;")}
    options = ["--only", "kernels", "--kernels", folder_of(tmp_path, own), "--tolerance", "0.5"]
    assert swapped(check(model_of(["counts"]), tmp_path, *options)) == set()
