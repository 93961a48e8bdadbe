"""Nothing that the user asks for, and no failure, is dropped on the way to the exit status."""

import signal
import subprocess
import sys

import numpy as np
import pytest
import support
from toolbox.chains import COUNT, as_json, chain, thneed


def test_optimize_runs_the_passes_of_each_only(tmp_path):
    model = chain().save(tmp_path / "model.thneed")
    words = ["optimize", model, "-o", model, "--ignore-timing", "--only", "dead", "--only", "memory"]
    passes = as_json(*words)["passes"]
    assert [entry["name"] for entry in passes if entry.get("verdict") != "skipped"] == ["dead", "memory"]


def test_record_passes_on_the_status_and_the_ignored_signals(tmp_path):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    app = "import signal as s; raise SystemExit(3 if s.getsignal(s.SIGCHLD) == s.SIG_IGN else 4)"
    command = [support.THNEED, "record", "-o", tmp_path / "model.thneed", sys.executable, "-c", app]
    env = {"LD_PRELOAD": support.SANITIZER or None}
    assert support.run(command, env, check=False, preexec_fn=ignore).returncode == 3


def test_replay_fails_if_its_summary_cannot_be_written(tmp_path):
    np.ones(COUNT, np.float32).tofile(tmp_path / "input.bin")
    command = [support.REPLAY, chain().save(tmp_path / "model.thneed"), tmp_path / "input.bin"]
    with open("/dev/full", "w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "cannot print the summary" in result.stderr


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_dev_stdout_is_the_real_one(path, tmp_path):
    result = thneed("report", chain().save(tmp_path / "model.thneed"), "--no-run", "-o", path)
    assert result.stdout.startswith("<!doctype html>") and "<html" not in result.stderr
