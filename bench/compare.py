"""Captures one case, then runs its app and its replay in turns."""

import math
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path

import numpy as np
import numpy.typing as npt
from cases import Case, Command
from intervals import MIN_PAIRS, Ratio, mean_of_pairs, resampled
from process import BenchmarkError, Run, environment_with_caches, run_timed

CAPTURED_FRAMES = 8
# A short run still has to reach the steady state, or its peak RSS would leave out tinygrad's JIT.
SHORT_RUN_FRAMES = 5
WARM_UP_FRAMES = 5
WARM_RUNS = 5
COLD_SECONDS = 10
SIDES = ("app", "replay")


class Metric(Enum):
    WARM_START = auto()
    COLD_START = auto()
    PEAK_RSS = auto()
    FRAME_P50 = auto()
    FRAME_P99 = auto()


@dataclass(frozen=True)
class Pair:
    """In seconds or bytes."""

    app: float
    replay: float
    paired_ratio: Ratio | None = field(default=None, kw_only=True)

    @property
    def ratio(self) -> Ratio:
        """Replay's over the app's."""
        return self.paired_ratio or Ratio(self.replay / self.app)


Results = dict[Metric, Pair]


def median_start(runs: list[Run]) -> float:
    return statistics.median(run.arrivals[0] for run in runs)


def median_rss(runs: list[Run]) -> float:
    return statistics.median(run.peak_rss_bytes for run in runs)


FrameTimes = npt.NDArray[np.float64]


def frame_times(run: Run) -> FrameTimes:
    return np.diff(run.arrivals[WARM_UP_FRAMES - 1 :])


def median_frames(pairs: Sequence[tuple[FrameTimes, FrameTimes]]) -> Pair:
    apps, replays = (np.median(side, axis=1) for side in zip(*pairs, strict=True))
    return Pair(
        float(np.median(apps)), float(np.median(replays)), paired_ratio=mean_of_pairs(list(replays / apps))
    )


def tail_frames(pairs: Sequence[tuple[FrameTimes, FrameTimes]]) -> Pair:
    """Over all runs together, because one run has too few frames for a 99th percentile."""

    def tails(chosen: Sequence[tuple[FrameTimes, FrameTimes]]) -> Pair:
        app, replay = (float(np.percentile(side, 99)) for side in zip(*chosen, strict=True))
        return Pair(app, replay)

    return replace(tails(pairs), paired_ratio=resampled(pairs, lambda chosen: tails(chosen).ratio.value))


class Comparison:
    def __init__(self, case: Case, build: Path, effort: float) -> None:
        self.effort = effort
        self.case = case
        self.build = build
        self.folder = build / "bench" / "cases" / case.name
        self.model = self.folder / "model.thneed"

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

    def command(self, side: str, frames: Path, output: Path) -> Command:
        if side == "app":
            return (*self.case.app, frames, output)
        return (self.build / "replay", self.model, frames, "-o", output)

    def run_side(self, side: str, frames: Path, warm: bool) -> Run:
        caches = self.folder / (f"{side}-caches" if warm else "empty-caches")
        if not warm:
            shutil.rmtree(caches, ignore_errors=True)
        return run_timed(partial(self.command, side, frames), self.case.output_bytes, caches)

    def run_in_turns(
        self, min_runs: int, frame_count: int, seconds: float = 0, warm: bool = True
    ) -> tuple[list[Run], list[Run]]:
        """The app's runs and replay's. The order alternates, so a drift in the machine's load hits both."""
        frames = self.case.write_frames(self.folder / "input.bin", frame_count, seed=1)
        runs: dict[str, list[Run]] = {side: [] for side in SIDES}
        deadline = time.monotonic() + seconds * self.effort
        while len(runs["app"]) < min_runs or time.monotonic() < deadline:
            for side in SIDES if len(runs["app"]) % 2 == 0 else reversed(SIDES):
                run = self.run_side(side, frames, warm)
                if len(run.arrivals) != frame_count:
                    raise BenchmarkError(
                        f"{self.case.name}: {side} gave {len(run.arrivals)} of {frame_count} frames"
                    )
                runs[side].append(run)
            if runs["app"][-1].output != runs["replay"][-1].output:
                raise BenchmarkError(f"{self.case.name}: replay's output differs from the app's")
        return runs["app"], runs["replay"]

    def fill_caches(self) -> None:
        self.run_in_turns(1, SHORT_RUN_FRAMES)

    def measure_warm(self) -> Results:
        runs = self.run_in_turns(math.ceil(WARM_RUNS * self.effort), SHORT_RUN_FRAMES)
        return {
            Metric.WARM_START: Pair(*map(median_start, runs)),
            Metric.PEAK_RSS: Pair(*map(median_rss, runs)),
        }

    def measure_cold(self) -> Results:
        runs = self.run_in_turns(1, frame_count=1, seconds=COLD_SECONDS, warm=False)
        return {Metric.COLD_START: Pair(*map(median_start, runs))}

    def measure_frames(self) -> Results:
        runs = self.run_in_turns(MIN_PAIRS, WARM_UP_FRAMES + self.case.steady_frames, self.case.frame_seconds)
        pairs = [(frame_times(app), frame_times(replay)) for app, replay in zip(*runs, strict=True)]
        return {Metric.FRAME_P50: median_frames(pairs), Metric.FRAME_P99: tail_frames(pairs)}
