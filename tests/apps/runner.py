"""Runs the apps of this folder, which all take `INPUT OUTPUT` last, directly and under the capture."""

import functools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pytest
import support

APPS = support.BUILD / "tests"
MOCK_LAYER = APPS / "libmock_layer.so"
BLOCK = 1024
SKIPPED = 77

# The apps' long delay lines lie between these two counts.
RECORDED_FRAMES = 8
UNSEEN_FRAMES = 24

NOT_PRELOADED = {"LD_PRELOAD": support.SANITIZER or None}


# The habits that are replayed like any other, once these differences are accepted.
ACCEPTED = {
    "statistics_read_at_exit": "other-work",
    "solver_with_residuals": "read-back",
    "program_scope_variable": "program-variables",
}


class Run(NamedTuple):
    output: bytes
    stdout: str
    stderr: str


@dataclass
class App:
    command: list
    inputs: list
    outputs: list
    directory: Path
    env: dict = field(default_factory=dict)
    messages: str = ""  # of a capture that tests share

    @property
    def model(self):
        return self.directory / "model.thneed"

    @property
    def journal(self):
        return self.directory / "model.thneed.journal"

    @property
    def workplace(self):
        """The app's working directory, which holds nothing of the capture's."""
        path = self.directory / "app"
        path.mkdir(exist_ok=True)
        return path

    @property
    def frame_size(self):
        """An app without inputs runs a frame for each byte."""
        return sum(self.inputs) or 1

    def random_frames(self, count=RECORDED_FRAMES, seed=1):
        data = support.random_bytes(self.frame_size * count, seed)
        return [data[start : start + self.frame_size] for start in range(0, len(data), self.frame_size)]

    def rare_frame(self):
        """Trips the apps' thresholds and branches, which random frames never do."""
        return b"\xff" * self.frame_size

    def unseen_frames(self):
        frames = self.random_frames(UNSEEN_FRAMES, seed=2)
        frames[3] = self.rare_frame()
        frames[6] = bytes(self.frame_size)
        frames[9] = frames[8]
        return frames

    def save(self, frames):
        path = self.directory / "input.bin"
        path.write_bytes(b"".join(frames))
        return path

    def run(self, frames, env=None, prefix=(), status=0):
        output = self.directory / "output.bin"
        output.unlink(missing_ok=True)
        command = [*prefix, *self.command, self.save(frames), output]
        result = support.run(command, {**self.env, **(env or {})}, check=False, cwd=self.workplace)
        if result.returncode == SKIPPED:
            pytest.skip(result.stderr.strip())
        assert result.returncode == status, result.stderr
        # pytest shows this when the test fails.
        print(result.stderr, end="")
        return Run(output.read_bytes(), result.stdout, result.stderr)

    def record(self, frames=None, env=None, **options):
        """Runs under the capture, checks that the app came to no harm, and returns stderr."""
        frames = frames or self.random_frames()
        direct = self.run(frames, status=options.get("status", 0))
        captured = self.run(frames, support.capture_env(self.model, env), **options)
        support.assert_same_bytes(captured.output, direct.output, sum(self.outputs))
        assert captured.stdout == direct.stdout
        return captured.stderr

    def capture(self, frames=None, env=None, **options):
        """Like record, and the model must be there."""
        stderr = self.record(frames, env, **options)
        assert self.model.exists(), stderr
        return stderr

    def replay(self, frames, *arguments, model=None):
        if self.inputs:
            return support.replay(model or self.model, self.save(frames), *arguments)
        return support.replay(model or self.model, None, "--frames", len(frames), *arguments)

    def assert_layout(self, model=None):
        header = support.read_header(model or self.model)
        assert support.required_sizes(header["inputs"]) == self.inputs
        assert support.required_sizes(header["outputs"]) == self.outputs

    def assert_replays(self, *arguments, model=None):
        """The model gives the app's bytes on frames that the capture never saw."""
        frames = self.unseen_frames()
        expected = self.run(frames).output
        support.assert_same_bytes(self.replay(frames, *arguments, model=model), expected, sum(self.outputs))


@functools.cache
def all_habits():
    lines = support.run([APPS / "habits", "--list"]).stdout.splitlines()
    return {entry["name"]: entry for entry in map(json.loads, lines)}


def habit(name, directory, env=None):
    entry = all_habits()[name]
    accepted = {"THNEED_ACCEPT": ACCEPTED[name]} if name in ACCEPTED else {}
    # PoCL 3.1's clLinkProgram has failed by itself on a cache that other tests were writing.
    own_cache = {"POCL_CACHE_DIR": f"{directory}-cache"} if "link" in name else {}
    env = accepted | own_cache | (env or {})
    return App([APPS / "habits", name], entry["inputs"], entry["outputs"], directory, env)


def process(quirk, directory, env=None, program="process"):
    return App([APPS / program, quirk], [BLOCK], [BLOCK], directory, env or {})


def lines_with(phrase, stderr):
    return [line for line in stderr.splitlines() if phrase in line]
