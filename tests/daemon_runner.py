"""Drives the sample vision daemon."""

import contextlib
import json
import subprocess

import numpy as np
import support
from model_file import ModelFile

DAEMON = support.BUILD / "vision_daemon"


def run_daemon(model, frames, *arguments, prefix=()):
    """Runs it to the end of the bytes, and returns the CompletedProcess."""
    command = [str(word) for word in (*prefix, DAEMON, model, *arguments)]
    return subprocess.run(command, input=frames, capture_output=True, timeout=support.TIMEOUT)


def events_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def scores_in(event):
    """All of a frame's first output, which needs a --top of its size."""
    ranked = event["outputs"]["output0"]
    return np.array(
        [entry["score"] for entry in sorted(ranked, key=lambda entry: entry["index"])], np.float32
    )


def all_scores(model, frames, *arguments):
    result = run_daemon(model, frames, "--top", 100_000, *arguments)
    assert result.returncode == 0, result.stderr.decode()
    return np.array([scores_in(event) for event in events_of(result) if event["event"] == "frame"])


def mirror_model(source, path, dtype, count, shape=None):
    """Turns a model into one whose output is its input, which shows what the preprocessing made."""
    model, size = ModelFile.read(source), count * np.dtype(dtype).itemsize
    port, region = (
        {"size": size, "type": dtype, **({"shape": shape} if shape else {})},
        {"view": 0, "extent": [size]},
    )
    model.header.update(
        inputs=[{"name": "input0", **port}],
        outputs=[{"name": "output0", **port}],
        programs=[],
        allocations=[{"size": size, "ranges": [{"size": size, "role": "scratch"}]}],
        views=[{"allocation": 0, "size": size}],
        commands=[
            {"op": "write", "target": region, "input": 0},
            {"op": "read", "source": region, "output": 0},
        ],
        frames=[],
    )
    return model.write(path)


class Daemon:
    def __init__(self, process):
        self.process = process
        assert self.next_event()["event"] == "ready"

    def next_event(self):
        return json.loads(self.process.stdout.readline())

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def scores(self, frame):
        self.send(frame)
        return scores_in(self.next_event())

    def signal(self, number):
        self.process.send_signal(number)
        return self.next_event()


@contextlib.contextmanager
def running_daemon(model, *arguments):
    command = [str(word) for word in (DAEMON, model, "--top", 100_000, *arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Daemon(process)
        process.communicate(timeout=support.TIMEOUT)
    assert process.returncode == 0
