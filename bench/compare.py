"""Captures one case, optimizes it, then runs its app and both models in turns."""

import json
import math
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from functools import partial
from pathlib import Path

import numpy as np
import numpy.typing as npt
from cases import Case
from intervals import MIN_PAIRS, Ratio, mean_of_pairs, resampled
from process import BenchmarkError, Command, Run, environment_with_caches, output_of, run_timed

CAPTURED_FRAMES = 8
# A short run still has to reach the steady state, or its peak RSS would leave out tinygrad's JIT.
SHORT_RUN_FRAMES = 5
WARM_UP_FRAMES = 5
WARM_RUNS = 5
COLD_SECONDS = 10


class Side(StrEnum):
    """In the order of their turns, in which the app is next to both of its models."""

    REPLAY = "replay"
    APP = "app"
    OPTIMIZED = "optimized"
    NATIVE = "native CPU"


EXACT_SIDES = (Side.REPLAY, Side.APP, Side.OPTIMIZED)


class Metric(Enum):
    WARM_START = auto()
    COLD_START = auto()
    PEAK_RSS = auto()
    FRAME_P50 = auto()
    FRAME_P99 = auto()


@dataclass(frozen=True)
class Pair:
    """In seconds or bytes."""

    baseline: float
    subject: float
    paired_ratio: Ratio | None = field(default=None, kw_only=True)

    @property
    def ratio(self) -> Ratio:
        """The subject's over the baseline's."""
        return self.paired_ratio or Ratio(self.subject / self.baseline)


Runs = dict[Side, list[Run]]
Results = dict[Metric, Runs]
RunPairs = Sequence[tuple[Run, Run]]


def median_starts(pairs: RunPairs) -> Pair:
    return Pair(*(statistics.median(run.arrivals[0] for run in side) for side in zip(*pairs, strict=True)))


def median_rss(pairs: RunPairs) -> Pair:
    return Pair(*(statistics.median(run.peak_rss_bytes for run in side) for side in zip(*pairs, strict=True)))


FrameTimes = npt.NDArray[np.float64]


def frame_times(run: Run) -> FrameTimes:
    return np.diff(run.arrivals[WARM_UP_FRAMES - 1 :])


def median_frames(pairs: RunPairs) -> Pair:
    baselines, subjects = (
        np.median(list(map(frame_times, side)), axis=1) for side in zip(*pairs, strict=True)
    )
    ratio = mean_of_pairs(list(subjects / baselines))
    return Pair(float(np.median(baselines)), float(np.median(subjects)), paired_ratio=ratio)


def tail_frames(pairs: RunPairs) -> Pair:
    """Over all runs together, because one run has too few frames for a 99th percentile."""

    def tails(chosen: RunPairs) -> Pair:
        sides = zip(*chosen, strict=True)
        return Pair(*(float(np.percentile(list(map(frame_times, side)), 99)) for side in sides))

    return replace(tails(pairs), paired_ratio=resampled(pairs, lambda chosen: tails(chosen).ratio.value))


SUMMARIES: dict[Metric, Callable[[RunPairs], Pair]] = {
    Metric.WARM_START: median_starts,
    Metric.COLD_START: median_starts,
    Metric.PEAK_RSS: median_rss,
    Metric.FRAME_P50: median_frames,
    Metric.FRAME_P99: tail_frames,
}


@dataclass(frozen=True)
class Measure:
    metric: Metric
    subject: Side = Side.REPLAY
    baseline: Side = Side.APP

    def pair(self, results: Results) -> Pair | None:
        runs = results.get(self.metric, {})
        if self.subject not in runs or self.baseline not in runs:
            return None
        return SUMMARIES[self.metric](list(zip(runs[self.baseline], runs[self.subject], strict=True)))


class Comparison:
    def __init__(self, case: Case, build: Path, effort: float) -> None:
        self.effort = effort
        self.case = case
        self.build = build
        self.folder = build / "bench" / "cases" / case.name
        self.model = self.folder / "model.thneed"
        self.optimized = self.folder / "optimized.thneed"
        self.optimizer_report = self.folder / "optimized.json"

    def capture(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self.case.prepare()
        frames = self.case.write_frames(self.folder / "captured.bin", CAPTURED_FRAMES, seed=0)
        environment = environment_with_caches(self.folder / "app-caches")
        environment.update(LD_PRELOAD=str(self.build / "libcapture.so"), THNEED_OUTPUT=str(self.model))
        command = [*self.case.app, frames, self.folder / "captured-output.bin"]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
        if result.returncode != 0 or not self.model.exists():
            raise BenchmarkError(f"capturing {self.case.name} failed:\n{result.stderr}")

    def optimize(self) -> None:
        """With the defaults and empty caches, as on a user's first try."""
        caches = self.folder / "optimizer-caches"
        shutil.rmtree(caches, ignore_errors=True)
        environment = environment_with_caches(caches)
        command: Command = (self.build / "thneed", "optimize", self.model, "-o", self.optimized, "--json")
        start = time.monotonic()
        report = json.loads(output_of(command, environment))
        self.optimizer_report.write_text(json.dumps(report | {"elapsed": time.monotonic() - start}))

    def command(self, side: Side, frames: Path, output: Path) -> Command:
        if side in (Side.APP, Side.NATIVE):
            return (*(self.case.app if side == Side.APP else self.case.native), frames, output)
        model = self.model if side == Side.REPLAY else self.optimized
        return (self.build / "replay", model, frames, "-o", output)

    def run_side(self, side: Side, frames: Path, warm: bool) -> Run:
        caches = self.folder / (f"{side.name.lower()}-caches" if warm else "empty-caches")
        if not warm:
            shutil.rmtree(caches, ignore_errors=True)
        return run_timed(partial(self.command, side, frames), self.case.output_bytes, caches)

    def run_in_turns(
        self,
        min_runs: int,
        frame_count: int,
        seconds: float = 0,
        warm: bool = True,
        sides: Sequence[Side] = EXACT_SIDES,
    ) -> Runs:
        """The order alternates, so a drift in the machine's load hits all sides."""
        frames = self.case.write_frames(self.folder / "input.bin", frame_count, seed=1)
        runs: Runs = {side: [] for side in sides}
        deadline = time.monotonic() + seconds * self.effort
        while len(runs[Side.APP]) < min_runs or time.monotonic() < deadline:
            for side in sides if len(runs[Side.APP]) % 2 == 0 else reversed(sides):
                run = self.run_side(side, frames, warm)
                if len(run.arrivals) != frame_count:
                    raise BenchmarkError(
                        f"{self.case.name}: {side} gave {len(run.arrivals)} of {frame_count} frames"
                    )
                runs[side].append(run)
            for side in sides:
                if side in EXACT_SIDES and runs[side][-1].output != runs[Side.APP][-1].output:
                    raise BenchmarkError(f"{self.case.name}: the output of {side} differs from the app's")
        return runs

    def fill_caches(self) -> None:
        sides = EXACT_SIDES if self.optimized.exists() else (Side.REPLAY, Side.APP)
        self.run_in_turns(1, SHORT_RUN_FRAMES, sides=sides)

    def measure_warm(self) -> Results:
        runs = self.run_in_turns(math.ceil(WARM_RUNS * self.effort), SHORT_RUN_FRAMES)
        return {Metric.WARM_START: runs, Metric.PEAK_RSS: runs}

    def measure_cold(self) -> Results:
        return {Metric.COLD_START: self.run_in_turns(1, frame_count=1, seconds=COLD_SECONDS, warm=False)}

    def measure_frames(self) -> Results:
        sides = tuple(Side) if self.case.native else EXACT_SIDES
        frame_count = WARM_UP_FRAMES + self.case.steady_frames
        runs = self.run_in_turns(MIN_PAIRS, frame_count, self.case.frame_seconds, sides=sides)
        return {Metric.FRAME_P50: runs, Metric.FRAME_P99: runs}
