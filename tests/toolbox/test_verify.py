import numpy as np
import pytest
import support
from drivers.moves import OCLGRIND, only
from openpilot.files import DATA
from optimize.models import Model, optimize
from toolbox.chains import (
    COUNT,
    SOURCE,
    as_json,
    chain,
    launches_of,
    no_device,
    tampered,
    thneed,
    with_hashes,
)


@pytest.fixture
def model(tmp_path):
    return with_hashes(chain().save(tmp_path / "model.thneed"))


def set_shift(value):
    def change(file):
        launches_of(file)[1]["arguments"][2]["scalar"] = np.float32(value).tobytes().hex()

    return change


@pytest.mark.parametrize("env", [None, only(OCLGRIND)], ids=["own driver", "another"])
def test_sound_model_passes(model, env):
    assert "Verified: 3 recorded frames, byte for byte." in thneed("verify", model, env=env).stdout


def test_names_the_launch_with_another_scalar(model):
    broken = tampered(model, set_shift(0.75))
    assert "launch 1 (shift), in frame 0" in thneed("verify", broken, status=1).stdout
    found = as_json("verify", broken, status=1)
    assert found["first_launch"] == {"launch": 1, "kernel": "shift", "frame": 0, "deterministic": True}
    assert not found["verified"]


def test_names_the_launch_with_other_weights(model):
    def change(file):
        file.header["allocations"][-1]["ranges"][0]["blob"] = file.add_blob(
            np.ones(COUNT, np.float32).tobytes()
        )

    assert as_json("verify", tampered(model, change), status=1)["first_launch"]["launch"] == 3


def test_blames_no_launch_for_a_wrong_recording(model):
    def change(file):
        file.header["frames"][2]["outputs"] = file.header["frames"][1]["outputs"]

    found = as_json("verify", tampered(model, change), status=1)
    assert found["first_launch"] is None
    assert [frame[0]["differing"] > 0 for frame in found["frames"]] == [False, False, True]


def test_tolerance_lets_small_errors_pass_and_no_others(model):
    broken = tampered(model, set_shift(0.50001))
    thneed("verify", broken, status=1)
    assert 1e-6 < as_json("verify", broken, "--tolerance", "1e-3")["frames"][0][0]["largest_error"] < 1e-4
    thneed("verify", broken, "--tolerance", "1e-7", status=1)


def test_nan_is_beyond_any_tolerance(model):
    thneed("verify", tampered(model, set_shift(np.nan)), "--tolerance", "1e30", status=1)


def test_model_without_hashes_says_how_to_get_them(tmp_path):
    broken = tampered(chain().save(tmp_path / "model.thneed"), set_shift(1))
    assert "thneed compile adds the record" in thneed("verify", broken, status=1).stdout


def test_compile_records_no_hashes_of_wrong_results(tmp_path):
    broken = tampered(chain().save(tmp_path / "model.thneed"), set_shift(1))
    thneed("compile", broken, "-o", broken)
    assert not any("hashes" in frame for frame in support.read_header(broken)["frames"])


@pytest.mark.parametrize("optimized", [False, True])
def test_capture_and_optimizer_leave_hashes(captured, tmp_path, optimized):
    path = tmp_path / "model.thneed"
    path.write_bytes(captured("sub_buffers").model.read_bytes())
    path = optimize(path, "--only", "dead,memory").path if optimized else path
    thneed("verify", path)

    def change(file):
        launch = launches_of(file)[-1]
        launch["global"][0] //= 2
        launch.pop("local", None)

    found = as_json("verify", tampered(path, change), status=1)
    assert (
        found["first_launch"]["launch"]
        == sum(c["op"] == "launch" for c in support.read_header(path)["commands"]) - 1
    )


def test_fails_when_the_outputs_ignore_the_inputs(tmp_path):
    model = Model(SOURCE)
    model.input(np.float32, COUNT)
    y = model.scratch(np.float32, COUNT)
    model.launch("shift", COUNT, y, model.weights(np.ones(COUNT, np.float32)), np.float32(1))
    model.output(y)
    assert "no output responds" in thneed("verify", model.save(tmp_path / "model.thneed"), status=1).stdout


def test_warns_of_one_idle_input(tmp_path):
    model = chain()
    model.input(np.float32, COUNT)
    result = thneed("verify", model.save(tmp_path / "model.thneed"))
    assert "input1 was not seen to change any output" in result.stderr
    assert "input0" not in result.stderr


def test_sees_a_response_that_state_delays(tmp_path):
    model = Model(SOURCE)
    x = model.input(np.float32, COUNT)
    line = [model.state(np.zeros(COUNT, np.float32)) for _ in range(12)]
    for later, earlier in zip(line, [*line[1:], x], strict=True):
        model.launch("shift", COUNT, later, earlier, np.float32(0))
    model.output(line[0])
    assert as_json("verify", model.save(tmp_path / "model.thneed"))["outputs"][0]["responds"] == "yes"


def test_file_without_recorded_frames_is_not_verified():
    found = as_json("verify", DATA / "tinygrad.thneed", status=1)
    assert "no recorded outputs" in found["verdict"]
    assert found["outputs"][0]["responds"] == "yes"


def test_made_up_frames_show_the_response_of_a_product(tmp_path):
    model = Model("""kernel void times(global int *y, global const int *a, global const int *b) {
        y[get_global_id(0)] = a[get_global_id(0)] * b[get_global_id(0)];
    }""")
    a, b, y = model.input(np.int32, COUNT), model.input(np.int32, COUNT), model.scratch(np.int32, COUNT)
    model.launch("times", COUNT, y, a, b)
    model.output(y)
    found = as_json("verify", model.save(tmp_path / "model.thneed", recorded=0), status=1)
    assert [port["responds"] for port in found["inputs"]] == ["yes", "yes"]


def test_crash_on_other_inputs_leaves_the_other_findings(tmp_path):
    model = Model("""kernel void fussy(global int *y, global const int *x) {
        int i = get_global_id(0);
        y[x[i] == i ? i : 1L << 44] = i;
    }""")
    x, y = model.input(np.int32, COUNT), model.scratch(np.int32, COUNT)
    model.launch("fussy", COUNT, y, x)
    model.output(y)
    right, wrong = (model.file.add_blob(np.arange(n, n + COUNT, dtype=np.int32).tobytes()) for n in (0, 1))
    for output, phrase in ((right, "than the recorded ones, it crashes"), (wrong, "frame 0 differs")):
        model.header["frames"] = [{"inputs": [right], "outputs": [output]}]
        assert phrase in thneed("verify", model.file.write(tmp_path / "model.thneed"), status=1).stdout


def test_says_where_the_tolerance_cannot_apply(model):
    def change(file):
        set_shift(0.50001)(file)
        del file.header["outputs"][0]["type"]

    broken = tampered(model, change)
    for words in (["verify", broken], ["diff", broken, tampered(broken, set_shift(0.5), "other.thneed")]):
        assert "output0 has no known type" in thneed(*words, "--tolerance", "1e-3", status=1).stderr


def test_crash_is_a_finding(model):
    def change(file):
        source = SOURCE.replace("x[get_global_id(0)] = 0", "x[1L << 44] = 0")
        file.header["programs"] = [{"units": [{"kind": "source", "blob": file.add_blob(source.encode())}]}]

    assert "crashes" in thneed("verify", tampered(model, change), status=1).stderr


def test_without_a_device(model, tmp_path):
    assert "no OpenCL device" in thneed("verify", model, status=1, env=no_device(tmp_path)).stderr


@pytest.mark.parametrize("words", [[], ["a", "b"], ["a", "--tolerance", "-1"], ["a", "--tolerance", "tiny"]])
def test_wrong_usage(words):
    assert "see thneed verify --help" in thneed("verify", *words, status=2).stderr
