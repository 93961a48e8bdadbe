"""thneed compile --target cpu, and what replay and the tools do with its models."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import support
from apps.runner import APPS, habit
from drivers.moves import OCLGRIND, only
from machine_code.native import NO_DRIVER, compile_for_cpu
from model_file import ModelFile
from optimize.models import Model
from test_entries import recorded
from test_library import run_on
from varied_model import varied_model

FOREIGN_SET = "neon" if os.uname().machine == "x86_64" else "avx2"


def replay(app, model, *options, env=NO_DRIVER, frames=None):
    output = app.directory / "native.bin"
    command = [support.REPLAY, model, app.save(frames or app.unseen_frames()), "-o", output, *options]
    return support.run(command, env, check=False), output


def assert_replays(app, model, *options, env=NO_DRIVER):
    result, output = replay(app, model, *options, env=env)
    assert result.returncode == 0, result.stderr
    support.assert_same_bytes(output.read_bytes(), app.run(app.unseen_frames()).output)
    return result.stderr


@pytest.fixture
def app(made_once):
    def make(folder):
        made = habit("ring_and_ping_pong", folder)
        made.capture()
        compile_for_cpu(made.model)

    made = habit("ring_and_ping_pong", made_once("compiled ring", make))
    made.native = made.model.with_name("native.thneed")
    return made


def one_kernel(body, folder, options="", env=None):
    model = Model(
        f"kernel void k(global float *y, global const float *x) {{ int i = get_global_id(0); {body} }}",
        options,
    )
    x, y = model.input(np.float32, 64), model.scratch(np.float32, 64)
    model.launch("k", 64, y, x)
    model.output(y)
    return model.save(folder / "model.thneed", recorded=0 if env else 3)


def test_no_opencl_library_is_loaded(app):
    native, _ = compile_for_cpu(app.model, "--strip", env=NO_DRIVER)
    assert "OpenCL" not in assert_replays(app, native, env={"LD_DEBUG": "files"})


@pytest.mark.parametrize("threads", [1, 3])
def test_any_number_of_threads(threads, tmp_path):
    model = one_kernel(
        "float s = 0; for (int n = 0; n < 40000; n++) s += x[(i + n) % 64]; y[i] = s;", tmp_path
    )
    frames = support.write_float_frames(tmp_path / "frames.bin", 64, 20, seed=5)
    native, _ = compile_for_cpu(model)
    assert support.replay(native, frames, "--threads", threads) == support.replay(model, frames)


def test_idle_session_has_no_running_thread(app):
    with subprocess.Popen(
        [support.REPLAY, app.native, "-", "-o", "-", "--threads", "3"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        process.stdin.write(app.random_frames(1)[0])
        process.stdin.flush()
        process.stdout.read(sum(app.outputs))
        deadline, states = time.monotonic() + 30, None
        while states != ["S"] * 3 and time.monotonic() < deadline:
            states = [
                path.read_text().split()[2] for path in Path(f"/proc/{process.pid}/task").glob("*/stat")
            ]
        assert states == ["S"] * 3


def test_code_for_another_cpu_falls_back_or_is_refused(app):
    native, _ = compile_for_cpu(app.model, "--isa", FOREIGN_SET)
    assert "does not suit this CPU, so it runs on" in assert_replays(app, native, env={})
    assert "does not suit this CPU" in replay(app, native)[0].stderr
    assert "no machine code for this CPU" in replay(app, native, "--device", "native")[0].stderr


def test_a_device_can_still_be_chosen(app):
    assert_replays(app, app.native, "--device", 0, env={})
    assert replay(app, app.native, "--device", 0)[0].returncode > 0


def test_code_is_not_run_for_other_commands(app):
    file = ModelFile.read(app.native)
    next(command for command in file.header["commands"] if command["op"] == "launch")["global"] = [16]
    assert replay(app, file.write(app.directory / "edited.thneed"))[0].returncode == 1


def test_tools(app):
    def results(*words):
        return json.loads(support.run([support.THNEED, *words, app.native, "--json"], NO_DRIVER).stdout)

    assert results("verify")["device"] == "native"
    assert len(results("info")["machine_code"]) == 1
    assert "native" in json.dumps(results("profile"))
    assert "native" in json.dumps(results("bench", "--frames", "3"))
    support.run([support.THNEED, "diff", app.model, app.native])
    renamed, optimized = app.directory / "renamed.thneed", app.directory / "optimized.thneed"
    support.run([support.THNEED, "edit", app.native, "--name", "input0=picture", "-o", renamed])
    assert_replays(app, renamed)
    support.run(
        [support.THNEED, "optimize", app.native, "--only", "memory", "--ignore-timing", "-o", optimized]
    )
    assert "machine_code" not in support.read_header(optimized)


def test_state_and_working_memory_in_the_library(app):
    run_on("without_objects", app, model=app.native)


def test_entry_points_and_numbers_in_the_library(tmp_path):
    native, _ = compile_for_cpu(varied_model().file.write(tmp_path / "model.thneed"))
    assert "PASSED  ] 4 test" in support.run([APPS / "choices", native], NO_DRIVER).stderr


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize("name", ["log_of_rows", "key_frames_with_ping_pong", "launch_over_the_detections"])
def test_sizes_that_vary_and_schedules(name, tmp_path):
    app = recorded(name, tmp_path)
    frames = app.random_frames(70, seed=2)
    result, output = replay(app, compile_for_cpu(app.model)[0], frames=frames)
    assert result.returncode == 0, result.stderr
    support.assert_same_bytes(output.read_bytes(), app.run(frames).output)


def test_host_steps(captured):
    app = captured("two_host_steps")
    assert_replays(app, compile_for_cpu(app.model)[0], "--step", APPS / "libhost_step.so")


def test_other_builtins_need_the_tolerance_that_is_named(tmp_path):
    model = one_kernel("y[i] = exp(x[i]) + tan(x[i]);", tmp_path, env=only(OCLGRIND))
    native, refused = compile_for_cpu(model, env=only(OCLGRIND), check=False)
    assert refused.returncode == 1 and not native.exists()
    assert "exp, tan" in refused.stderr
    compile_for_cpu(
        model, "--tolerance", re.search(r"--tolerance (\S+)", refused.stderr)[1], env=only(OCLGRIND)
    )
    assert "does not give the app's bytes" in support.read_header(native)["warnings"][0]


def test_printf_is_refused_by_name(tmp_path):
    _, refused = compile_for_cpu(
        one_kernel('if (i == 99) printf("%d", i); y[i] = x[i] > 1e30f ? printf("!") : 0;', tmp_path),
        check=False,
    )
    assert "launch 0 (k) cannot be compiled: it calls printf" in refused.stderr


@pytest.mark.parametrize(
    "options", [["--target", "gpu"], ["--target", "cpu", "--isa", "sse"], ["--isa", "avx2"]]
)
def test_wrong_options(options, app):
    assert (
        support.run(
            [support.THNEED, "compile", app.model, "-o", app.native, *options], check=False
        ).returncode
        == 2
    )


def test_a_killed_compilation_leaves_nothing(app, tmp_path):
    def wait_until(condition):
        deadline = time.monotonic() + 30
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.002)
        assert condition()

    (temporary := tmp_path / "temporary").mkdir()
    command = [support.THNEED, "compile", app.model, "--target", "cpu", "-o", temporary / "native.thneed"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        wait_until(lambda: any(temporary.glob("*/model")))
        process.kill()
    wait_until(lambda: not any(temporary.iterdir()))
