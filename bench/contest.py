"""Full-size cases: the app, its optimized model and its machine code, beside the best other runtimes."""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from cases import BENCH, SAMPLES, Case
from process import BenchmarkError, Command, Run, environment_with_caches, output_of, run_timed

CAPTURED_FRAMES, APP_FRAMES, TIMED_FRAMES, SLOW_FRAMES, ROUNDS = 6, 5, 40, 5, 8
TOLERANCE = "1e-4"
APP, OPTIMIZED, EXACT, TOLERANT = "the app", "optimized", "machine code, exact", f"machine code, {TOLERANCE}"
PEER_PYTHON = SAMPLES.parent / ".venv/peers/bin/python"


@dataclass
class Figures:
    """One of each for every round."""

    frame_seconds: list[float] = field(default_factory=list)
    first_seconds: list[float] = field(default_factory=list)
    peak_rss_bytes: list[float] = field(default_factory=list)
    file_seconds: list[float] = field(default_factory=list)  # to read and check a model
    build_seconds: float = 0
    file_bytes: int = 0


@dataclass
class Results:
    case: Case
    has_host_steps: bool
    operations: int  # of a frame, as the app's kernels have them
    peak_gigaflops: list[float] = field(default_factory=list)
    runners: dict[str, Figures] = field(default_factory=dict)


class Contest:
    def __init__(self, case: Case, build: Path, reuse: str | None) -> None:
        self.case, self.build, self.thneed = case, build, build / "thneed"
        self.folder = build / "bench/cases" / case.name
        self.environment = environment_with_caches(self.folder / "caches")
        self.model = self.folder / "model.thneed"
        self.models = {OPTIMIZED: "optimized.thneed", EXACT: "exact.thneed", TOLERANT: "tolerant.thneed"}
        if not reuse or not self.model.exists():
            case.prepare()
            frames = case.write_frames(self.folder / "captured.bin", CAPTURED_FRAMES, seed=0)
            self.tool("record", "-o", self.model, "--", *case.app, frames, os.devnull)
        self.frame = case.write_frames(self.folder / "frame.bin", 1, seed=1)
        self.runners = {name: Figures() for name in (APP, *self.models, *case.peers)}
        if reuse != "optimized" or not self.path(OPTIMIZED).exists():
            self.make(OPTIMIZED, "optimize")
        self.make(EXACT, "compile", "--target", "cpu", "--strip")
        self.make(TOLERANT, "compile", "--target", "cpu", "--strip", "--tolerance", TOLERANCE)
        self.steps = self.step_options()
        self.expected = b""

    def path(self, name: str) -> Path:
        return self.folder / self.models[name]

    def tool(self, *words: str | Path) -> str:
        return output_of((self.thneed, *words), self.environment)

    def make(self, name: str, subcommand: str, *options: str) -> None:
        start = time.perf_counter()
        self.tool(subcommand, self.model, *options, "-o", self.path(name))
        self.runners[name].build_seconds = time.perf_counter() - start

    def step_options(self) -> Command:
        """The one case with host steps is OpenCV's MobileNetV2."""
        if json.loads(self.tool("info", self.model, "--json"))["stages"] == 1:
            return ()
        step, source = self.folder / "step.so", SAMPLES / "opencv/add_step.c"
        output_of(("cc", "-O2", "-shared", "-fPIC", "-I", SAMPLES.parent / "include", source, "-o", step))
        return ("--step", step)

    def start(self, command: Callable[[Path], Command], output_bytes: int = 0) -> Run:
        """The second of two starts, which does not depend on what ran before."""
        runs = [
            run_timed(command, output_bytes or self.case.output_bytes, self.folder / "caches")
            for _ in range(2)
        ]
        return runs[-1]

    def check(self, name: str, output: bytes, tolerance: float) -> None:
        actual, expected = (np.frombuffer(data, np.float32) for data in (output, self.expected))
        if output != self.expected and not (
            tolerance and np.allclose(actual, expected, tolerance, tolerance)
        ):
            raise BenchmarkError(f"{self.case.name}: {name} gives other results than the app")

    def measure_app(self) -> None:
        frames = self.case.write_frames(self.folder / "frames.bin", APP_FRAMES, seed=1)
        run = self.start(lambda output: (*self.case.app, frames, output))
        self.expected = run.output[: self.case.output_bytes]
        self.runners[APP] = Figures(
            [run.arrivals[-1] - run.arrivals[-2]], [run.arrivals[0]], [run.peak_rss_bytes]
        )

    def measure_model(self, name: str) -> None:
        figures, model = self.runners[name], self.path(name)
        run = self.start(lambda output: (self.build / "replay", model, self.frame, *self.steps, "-o", output))
        self.check(name, run.output, float(TOLERANCE) if name == TOLERANT else 0)
        frames = SLOW_FRAMES if name == OPTIMIZED else TIMED_FRAMES
        report = json.loads(self.tool("bench", model, "--frames", str(frames), "--json"))
        figures.frame_seconds.append(report["latency_ms"]["p50"] / 1e3)
        figures.file_seconds.append(report["load_ms"]["file"] / 1e3)
        figures.first_seconds.append(run.arrivals[0])
        figures.peak_rss_bytes.append(run.peak_rss_bytes)
        figures.file_bytes = model.stat().st_size

    def measure_peer(self, name: str) -> None:
        """Its start and its memory count without those of Python and NumPy."""
        figures, peer, net = self.runners[name], (PEER_PYTHON, BENCH / "peer.py"), self.case.app[-1]
        one_float = self.folder / "float.bin"
        one_float.write_bytes(bytes(4))
        python = self.start(lambda output: (*peer, "Python", net, one_float, output), 4)
        run = self.start(lambda output: (*peer, name, net, self.frame, output))
        self.check(name, run.output, 10 * float(TOLERANCE))
        timing = (*peer, name, net, self.frame, os.devnull, str(TIMED_FRAMES))
        figures.frame_seconds.append(float(output_of(timing)))
        figures.first_seconds.append(run.arrivals[0] - python.arrivals[0])
        figures.peak_rss_bytes.append(run.peak_rss_bytes - python.peak_rss_bytes)

    def run(self, effort: float) -> Results:
        profile = json.loads(self.tool("profile", self.path(EXACT), "--json"))
        operations = sum(command.get("operations", 0) for command in profile["commands"])
        results = Results(self.case, bool(self.steps), operations, runners=self.runners)
        self.measure_app()
        for _ in range(max(ROUNDS, round(ROUNDS * effort))):
            for name in self.models:
                self.measure_model(name)
            for name in self.case.peers:
                self.measure_peer(name)
            results.peak_gigaflops.append(float(output_of((self.build / "bench/peak",))))
        return results


def hold_contests(cases: list[Case], build: Path, effort: float, reuse: str | None) -> list[Results]:
    if not PEER_PYTHON.exists():
        raise BenchmarkError(f"{PEER_PYTHON} is missing: `make bench` installs it")
    results = []
    for case in cases:
        print(f"{case.name}: contest", file=sys.stderr)
        results.append(Contest(case, build, reuse).run(effort))
    return results
