"""Whatever happens to a writer, its target is the old file or the new one, and nothing piles up beside it."""

import contextlib
import fcntl
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import support
from apps.runner import habit
from model_file import ModelFile
from toolbox.chains import COUNT, WEIGHTS, chain

FAULTY = support.BUILD / "faulty/thneed"
EVERY_FAULT = bool(os.environ.get("THNEED_TEST_EVERY_FAULT"))
KILLS = 100 if EVERY_FAULT else 4
SAMPLED_FAULTS = 5
OLD = b"the old file"

WRITERS = {
    "convert": ["convert", "--to", "native"],
    "export": ["convert", "--to", "openpilot"],
    "edit": ["edit", "--name", "input0=image"],
    "compile": ["compile"],
    "optimize": ["optimize", "--only", "dead", "--ignore-timing"],
}


class Job:
    def __init__(self, name, folder, padding=0):
        weights = [np.resize(values, values.size + padding // 8) for values in WEIGHTS]
        self.source = chain(weights=weights).save(folder / "source.thneed")
        self.frames = support.write_float_frames(folder / "input.bin", COUNT, 2, seed=3)
        self.expected = support.replay(self.source, self.frames)
        self.folder = folder / "out"
        self.folder.mkdir()
        self.target = self.folder / "model.thneed"
        self.words = [*WRITERS[name], self.source, "-o", self.target]
        self.sound = set()

    def command(self, program=support.THNEED):
        self.target.write_bytes(OLD)
        return [str(word) for word in (program, *self.words)]

    def has_new_file(self):
        content = self.target.read_bytes()
        if content != OLD and content not in self.sound:
            copy = self.source.with_name("copy.thneed")
            copy.write_bytes(content)
            support.assert_same_bytes(support.replay(copy, self.frames), self.expected)
            self.sound.add(content)
        return content != OLD

    def leftovers(self):
        return sorted(path.name for path in self.folder.iterdir() if path != self.target)


def has_open_file_in(pid, folder):
    """Some tools do their work in a child."""
    try:
        family = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        return any(
            str(folder) in os.readlink(entry)
            for member in family
            for entry in os.scandir(f"/proc/{member}/fd")
        )
    except OSError:
        return False


@pytest.mark.thorough
@pytest.mark.parametrize("name", WRITERS)
def test_killed_at_random_moments(name, tmp_path):
    job, chance = Job(name, tmp_path, padding=8 << 20), random.Random(name)
    start = time.monotonic()
    support.run(job.command())
    duration = time.monotonic() - start
    assert job.has_new_file()
    for attempt in range(KILLS):
        with subprocess.Popen(job.command(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as writer:
            # Half of them while the file is open, which is a short time.
            while attempt % 2 and writer.poll() is None and not has_open_file_in(writer.pid, job.folder):
                continue
            time.sleep(chance.uniform(0, 0.01 if attempt % 2 else duration))
            writer.kill()
        job.has_new_file()
        assert len(job.leftovers()) <= 1
    support.run(job.command())
    assert job.has_new_file() and job.leftovers() == []


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("name", WRITERS)
def test_full_disk(name, tmp_path):
    job = Job(name, tmp_path, padding=8 << 20)
    result = support.run(job.command(), check=False, preexec_fn=limit_files(4 << 20))
    assert result.returncode == 1 and f"cannot write {job.target}" in result.stderr
    assert not job.has_new_file() and job.leftovers() == []


def count_calls(job, log):
    support.run(job.command(FAULTY), {"FAULT_LOG": log})
    calls = [line.split()[2:] for line in log.read_text().splitlines() if " calls " in line][-1]
    return dict(zip(["memory", "io", "opencl"], map(int, calls), strict=True))


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("name", ["convert", "edit", "compile", "export"] + ["optimize"] * EVERY_FAULT)
def test_each_call_fails_in_turn(name, tmp_path):
    job, log, chance = Job(name, tmp_path), tmp_path / "faults.log", random.Random(name)
    refusals = 0
    for kind, count in count_calls(job, log).items():
        numbers = range(1, count + 1)
        is_all = kind == "io" or (EVERY_FAULT and name in ("convert", "edit", "compile"))
        for number in (
            numbers if is_all else chance.sample(numbers, min(count, SAMPLED_FAULTS * (1 + 9 * EVERY_FAULT)))
        ):
            log.unlink(missing_ok=True)
            result = support.run(
                job.command(FAULTY), {"FAULT": f"{kind}:{number}", "FAULT_LOG": log}, check=False
            )
            story = f"{kind}:{number}\n{log.read_text()}{result.stderr}"
            assert result.returncode == 0 or (result.returncode == 1 and "thneed: " in result.stderr), story
            assert job.has_new_file() or result.returncode == 1, story
            assert job.leftovers() == [], story
            assert all(line.endswith(" 0") for line in log.read_text().splitlines() if " holds " in line), (
                story
            )
            refusals += result.returncode
        print(name, kind, count)
    assert refusals


def test_abandoned_file_is_removed_and_a_live_one_kept(tmp_path):
    job = Job("convert", tmp_path)
    live, abandoned = (job.folder / f"model.thneed.{number}.partial" for number in range(2))
    abandoned.write_text("half")
    with open(live, "w") as other_writer:
        fcntl.flock(other_writer, fcntl.LOCK_EX)
        support.run(job.command())
    assert job.has_new_file() and job.leftovers() == [live.name]


def test_replaced_file_keeps_its_permissions(tmp_path):
    job = Job("convert", tmp_path)
    command = job.command()
    job.target.chmod(0o600)
    support.run(command)
    assert job.target.stat().st_mode & 0o777 == 0o600


def distills(command_line, app):
    with contextlib.suppress(OSError):
        return {b"distill", bytes(app.model)} <= set(command_line.read_bytes().split(b"\0"))
    return False


def kill_capture(app, command):
    """The app, and the distiller with its worker, which have a session of their own."""
    command.kill()
    command.wait()
    while victims := [
        path.parent.name for path in Path("/proc").glob("[0-9]*/cmdline") if distills(path, app)
    ]:
        for victim in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(victim), signal.SIGKILL)


def test_capture_killed_at_random_moments(tmp_path):
    app, chance = habit("large_frames", tmp_path), random.Random(1)
    start = time.monotonic()
    app.capture()
    duration, old = (time.monotonic() - start) / 2, app.model.read_bytes()
    env = support.environment(support.capture_env(app.model))
    for _ in range(KILLS):
        words = [str(word) for word in (*app.command, tmp_path / "input.bin", os.devnull)]
        with subprocess.Popen(words, env=env, stderr=subprocess.DEVNULL) as command:
            time.sleep(chance.uniform(0, duration))
            kill_capture(app, command)
        if app.model.read_bytes() != old:
            support.run([support.THNEED, "verify", app.model])
        assert len(list(tmp_path.glob("model.thneed.*"))) <= 3
    dead = tmp_path / f"model.thneed.{command.pid}.recording"
    dead.write_text("half")
    app.capture()
    assert [path.name for path in tmp_path.glob("model.thneed*")] == ["model.thneed"]
    assert ModelFile.read(app.model).header["frames"]
