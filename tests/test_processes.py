"""The capture in real processes: ones that never end, end badly or fork."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import support
from apps.runner import APPS, BLOCK, MOCK_LAYER, NOT_PRELOADED, RECORDED_FRAMES, habit, lines_with, process

MEGABYTE = 1 << 20


def wait_until(condition, meanwhile=lambda: None):
    deadline = time.monotonic() + support.TIMEOUT / 5
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        meanwhile()
        time.sleep(0.02)


class Daemon:
    """The app on pipes, leading a process group as a terminal's foreground job does."""

    def __init__(self, app, env, prefix, log):
        self.frames, self.outputs = [], b""
        self.process = subprocess.Popen(
            [*prefix, *app.command, "-", "-"],
            env=support.environment({**app.env, **support.capture_env(app.model, env)}),
            cwd=app.workplace,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )

    def serve(self, count=1):
        for _ in range(count):
            self.frames.append(support.random_bytes(BLOCK, 100 + len(self.frames)))
            self.process.stdin.write(self.frames[-1])
            self.process.stdin.flush()
            output = self.process.stdout.read(BLOCK)
            assert len(output) == BLOCK, "the app has died"
            self.outputs += output

    def signal(self, number):
        os.killpg(self.process.pid, number)
        return self.process.wait(support.TIMEOUT)

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(support.TIMEOUT) == 0


@contextlib.contextmanager
def daemon(app, env=None, prefix=()):
    with open(app.directory / "stderr.txt", "a+") as log:
        running = Daemon(app, env, prefix, log)
        with running.process:
            try:
                yield running
            finally:
                if running.process.poll() is None:
                    running.signal(signal.SIGKILL)
                log.seek(0)
                print(log.read(), end="")


def recorder(app):
    return [support.THNEED, "record", "-o", app.model, "--"]


def test_bare_preload_leaves_the_model_and_nothing_else(tmp_path):
    app = process("none", tmp_path)
    app.record(env={"THNEED_OUTPUT": None})
    assert os.listdir(app.workplace) == ["model.thneed"]
    app.assert_replays(model=app.workplace / "model.thneed")


def test_next_run_replaces_the_model(tmp_path):
    process("none", tmp_path, {"APP_SEED": 2}).capture()
    app = process("none", tmp_path)
    app.capture()
    assert list(tmp_path.glob("*.thneed")) == [app.model]
    app.assert_replays()


def test_kept_journal_distills_again(tmp_path):
    app = process("none", tmp_path)
    app.capture(env={"THNEED_KEEP_JOURNAL": 1})
    again = tmp_path / "again.thneed"
    support.run([support.THNEED, "distill", app.journal, "-o", again])
    app.assert_replays(model=again)


def distill_again(app, model, **options):
    app.capture(env={"THNEED_KEEP_JOURNAL": 1})
    return support.run([support.THNEED, "distill", app.journal, "-o", model], check=False, **options)


def test_distilling_with_sigchld_ignored(tmp_path):
    """Without its cache PoCL runs a linker, and waits for it."""
    result = distill_again(
        process("none", tmp_path),
        tmp_path / "again.thneed",
        env={"POCL_KERNEL_CACHE": 0},
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )
    assert result.returncode == 0, result.stderr


def test_driver_that_ends_the_distiller_is_reported(tmp_path):
    env = {"OPENCL_LAYERS": MOCK_LAYER, "MOCK_EXITS": 1}
    result = distill_again(process("none", tmp_path), tmp_path / "again.thneed", env=env)
    assert result.returncode > 0
    assert support.NO_MODEL + "the driver ended" in result.stderr


def test_failure_to_write_is_not_blamed_on_a_warm_up(tmp_path):
    result = distill_again(habit("warm_up_then_state_reset", tmp_path), tmp_path / "missing/again.thneed")
    assert result.returncode > 0
    assert "No such file or directory" in result.stderr


def test_process_without_opencl_is_left_alone(tmp_path):
    result = support.run(["sh", "-c", "echo hello"], {"LD_PRELOAD": support.PRELOAD}, cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("hello\n", "")
    assert not os.listdir(tmp_path)


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize(
    "limit",
    [{}, {"THNEED_FRAMES": 4}, {"THNEED_FRAMES": 1_000_000, "THNEED_JOURNAL_LIMIT": "128K"}],
    ids=["default", "frames", "journal_size"],
)
def test_daemon_gets_a_model_while_it_runs(limit, tmp_path):
    app = process("none", tmp_path)
    with daemon(app, {**limit, "THNEED_KEEP_JOURNAL": 1}) as running:
        wait_until(app.model.exists, running.serve)
        app.assert_replays()
        running.serve(4)
        size = app.journal.stat().st_size
        running.serve(100)
        running.finish()
    assert app.journal.stat().st_size < size + BLOCK, "the recording went on"
    if "THNEED_JOURNAL_LIMIT" in limit:
        assert size < (128 + 8) * 1024
    support.assert_same_bytes(running.outputs, app.run(running.frames).output, BLOCK)


def test_idle_daemon_gets_a_model_once_it_has_run_enough_frames(tmp_path):
    app = process("none", tmp_path)
    with daemon(app, {"THNEED_FRAMES": 4}) as running:
        running.serve(RECORDED_FRAMES)
        wait_until(app.model.exists)
        running.serve()
        running.finish()
    app.assert_replays()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=repr)
def test_signal_to_the_whole_job(number, tmp_path):
    app = process("none", tmp_path)
    with daemon(app) as running:
        running.serve(RECORDED_FRAMES)
        assert running.signal(number) == -number
        wait_until(app.model.exists)
    app.assert_replays()


@pytest.mark.parametrize(
    ("quirk", "status"), [("crash", -signal.SIGSEGV), ("kill", -signal.SIGKILL), ("quick_exit", 0)]
)
def test_abrupt_end(quirk, status, tmp_path):
    app = process(quirk, tmp_path)
    app.record(status=status)
    wait_until(app.model.exists)
    process("none", tmp_path).assert_replays()


@pytest.mark.parametrize(
    ("quirk", "statuses"),
    [("none", {0}), ("failure", {3}), ("kill", {-signal.SIGKILL, 128 + signal.SIGKILL})],
    ids=["success", "failure", "kill"],
)
def test_record_waits_for_the_model_and_passes_the_status_on(quirk, statuses, tmp_path):
    app = process(quirk, tmp_path)
    with daemon(app, {**NOT_PRELOADED, "THNEED_OUTPUT": None}, recorder(app)) as running:
        running.serve(RECORDED_FRAMES)
        running.process.stdin.close()
        assert running.process.wait(support.TIMEOUT) in statuses
        assert app.model.exists()
    process("none", tmp_path).assert_replays()


def test_record_waits_for_the_model_after_ctrl_c(tmp_path):
    app = process("none", tmp_path)
    with daemon(app, {**NOT_PRELOADED, "THNEED_OUTPUT": None}, recorder(app)) as running:
        running.serve(RECORDED_FRAMES)
        running.signal(signal.SIGINT)
        assert app.model.exists()
    app.assert_replays()


def test_model_is_there_when_the_app_returns(tmp_path):
    app = process("none", tmp_path)
    # With stderr in a file, nothing but the app's own exit is waited for.
    with daemon(app) as running:
        running.serve(RECORDED_FRAMES)
        running.finish()
        assert app.model.exists()


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize(
    "quirk",
    [
        "early_exit_handler",
        "late_exit_handler",
        "fork_first",
        "fork_midway",
        "lingering_fork",
        "close_descriptors_first",
        "close_descriptors_midway",
        "closed_standard_error",
        "cancelled_thread",
        "exec",
    ],
)
def test_quirk_does_no_harm(quirk, tmp_path):
    app = process(quirk, tmp_path)
    app.record()
    wait_until(app.model.exists)
    assert list(tmp_path.glob("*.thneed")) == [app.model]
    if quirk.startswith("close_descriptors"):
        assert (app.workplace / "own.log").read_bytes() == b""
    app.assert_replays()


def distillers_of(app):
    """The processes that have this test's model among their arguments."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if bytes(app.model) in path.read_bytes().split(b"\0"):
                found.append(int(path.parent.name))
    return found


def test_death_of_the_distiller_is_reported_and_leaves_no_journal(tmp_path):
    app = process("none", tmp_path)
    with daemon(app) as running:
        running.serve(2)
        (distiller,) = distillers_of(app)
        os.kill(distiller, signal.SIGKILL)
        running.serve(2)
        running.finish()
    assert lines_with(support.NO_MODEL, (tmp_path / "stderr.txt").read_text())
    assert not list(tmp_path.glob("*thneed*"))


def test_output_path_that_is_too_long_is_not_cut_short(tmp_path):
    output = f"{tmp_path}/{'./' * (4095 - len(str(tmp_path)) >> 1)}model.thneed"
    stderr = process("none", tmp_path).record(env={"THNEED_OUTPUT": output})
    # musl spells it as one word.
    assert lines_with(
        support.NO_MODEL + "cannot set up the capture: File name too long",
        stderr.replace("Filename", "File name"),
    )


def test_relative_output_stays_where_the_app_started(tmp_path):
    app = process("change_directory", tmp_path)
    (app.workplace / "elsewhere").mkdir()
    app.capture(env={"THNEED_OUTPUT": "../model.thneed"})
    app.assert_replays()


@pytest.mark.parametrize(
    "script", ['exec "$@"', 'date >/dev/null; ("$@"); exit $?'], ids=["exec", "subshell"]
)
def test_shell_wrapper(script, tmp_path):
    app = process("none", tmp_path)
    stderr = app.capture(prefix=["sh", "-c", script, "wrapper"])
    assert support.NO_MODEL not in stderr
    assert list(tmp_path.glob("*.thneed")) == [app.model]
    app.assert_replays()


def test_journal_of_another_process_with_the_same_number_is_left_alone(tmp_path):
    app = process("none", tmp_path)
    script = f'echo busy >"{app.model}.$$.recording"; exec "$@"'
    app.capture(prefix=["sh", "-c", script, "wrapper"])
    assert [path.read_text() for path in tmp_path.glob("*.recording")] == ["busy\n"]


def test_child_without_opencl(tmp_path):
    app = process("child", tmp_path, {"APP_CHILD": "ls / >/dev/null"})
    assert support.NO_MODEL not in app.capture()
    assert list(tmp_path.glob("*.thneed")) == [app.model]
    app.assert_replays()


def test_child_with_opencl_writes_its_own_file(tmp_path):
    frames = support.write_frames(tmp_path / "child.bin", BLOCK, RECORDED_FRAMES, seed=5)
    command = f"APP_SEED=2 '{APPS / 'process'}' none '{frames}' /dev/null"
    process("child", tmp_path, {"APP_CHILD": command}).capture()
    (childs_model,) = tmp_path.glob("model.*.thneed")
    process("none", tmp_path).assert_replays()
    process("none", tmp_path, {"APP_SEED": 2}).assert_replays(model=childs_model)


def test_two_processes_never_write_the_same_file(tmp_path):
    first_app, second_app = process("none", tmp_path), process("none", tmp_path, {"APP_SEED": 2})
    with daemon(first_app) as first:
        first.serve()
        with daemon(second_app) as second:
            for _ in range(RECORDED_FRAMES):
                second.serve()
                first.serve()
            second.finish()
        first.finish()
    first_app.assert_replays()
    second_app.assert_replays(model=tmp_path / f"model.{second.process.pid}.thneed")


def test_decimal_comma_locale(tmp_path):
    support.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"])
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE"}
    app = process("decimal_comma", tmp_path, german)
    app.capture()
    app.assert_layout()
    frames = app.unseen_frames()
    support.assert_same_bytes(support.replay(app.model, app.save(frames), env=german), app.run(frames).output)


def test_full_disk_stops_the_capture_and_spares_the_app_and_an_older_model(tmp_path):
    app = habit("large_scratch", tmp_path)
    app.capture()
    older = app.model.read_bytes()
    # Enough for the driver's temporary files, and too little for the app's first upload of 4 MB.
    stderr = app.record(prefix=["prlimit", f"--fsize={3 * MEGABYTE}"])
    assert support.NO_MODEL in stderr
    assert app.model.read_bytes() == older
    assert {path.name for path in tmp_path.glob("*thneed*")} <= {app.model.name, app.journal.name}


def test_output_in_a_missing_directory_spares_the_app(tmp_path):
    stderr = process("none", tmp_path).record(env={"THNEED_OUTPUT": tmp_path / "absent" / "model.thneed"})
    assert "absent" in "".join(lines_with("thneed: ", stderr))


def test_one_frame_gets_a_stated_guess(tmp_path):
    app = habit("blocking", tmp_path)
    stderr = app.record(app.random_frames(1))
    assert "guess" in lines_with(support.NO_MODEL, stderr)[0].replace(str(tmp_path), "")
    assert "upload0" in stderr and "upload1" in stderr
    assert not app.model.exists()
    support.run([support.THNEED, "distill", app.journal, "-o", app.model, "--accept", "few-frames"])
    app.assert_layout()
    app.assert_replays()


# The guess is wrong for both: the first writes its weights, and the second gives its input at creation.
@pytest.mark.parametrize(
    ("name", "correction"),
    [("weights_by_write", ["--weight", "upload0"]), ("copy_host_pointer_per_frame", ["--input", "upload1"])],
    ids=["weight", "input"],
)
def test_one_frame_guess_takes_corrections(name, correction, tmp_path):
    app = habit(name, tmp_path)
    app.record(app.random_frames(1))
    support.run([support.THNEED, "distill", app.journal, "-o", app.model, *correction])
    app.assert_layout()
    app.assert_replays()


def test_correction_of_an_unknown_upload_is_an_error(tmp_path):
    app = habit("blocking", tmp_path)
    app.record(app.random_frames(1))
    other = tmp_path / "other.thneed"
    result = support.run(
        [support.THNEED, "distill", app.journal, "-o", other, "--input", "upload7"], check=False
    )
    assert result.returncode > 0
    assert "upload7" in result.stderr
    assert not other.exists()


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("name", ["weights_by_write", "copy_host_pointer_per_frame", "changing_scalar"])
def test_two_runs_settle_the_inputs(name, tmp_path):
    app = habit(name, tmp_path)
    journals = []
    for seed in (10, 11):
        app.record(app.random_frames(1, seed))
        journals.append(app.journal.rename(tmp_path / f"{seed}.journal"))
    support.run([support.THNEED, "distill", *journals, "-o", app.model])
    app.assert_layout()
    app.assert_replays()


def test_journal_never_fills_its_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if support.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", disk], check=False).returncode:
        pytest.skip("a small file system cannot be mounted here")
    app = process("none", tmp_path)
    script = f'mount -t tmpfs -o size=4m none "{disk}" && LD_PRELOAD="{support.PRELOAD}" "$@"; '
    script += 'wc -c <"$THNEED_OUTPUT.journal"'
    env = {"THNEED_OUTPUT": disk / "model.thneed", "THNEED_FRAMES": 1_000_000, "THNEED_KEEP_JOURNAL": 1}
    run = app.run(app.random_frames(4000), env, prefix=["unshare", "-rm", "sh", "-c", script, "sh"])
    assert "more space than it leaves free" in run.stderr and "[unwatched]" in run.stderr
    assert MEGABYTE < int(run.stdout.split()[-1]) <= 2 * MEGABYTE + 4096
